-- Defines and reads named agents. Any signed-in user can read one, since agent-handler uses only
-- its caller's token.

-- Whether a value is a valid list of scope keys, by the same rule as a request's `scopes`.
create or replace function groundwell.is_key_list(p_value jsonb)
returns boolean
language sql immutable
set search_path = public, extensions, pg_temp
as $$
  select case when jsonb_typeof(p_value) = 'array' then (
    select count(*) between 1 and 1000 and every(case jsonb_typeof(key)
      when 'string' then key #>> '{}' ~ '\S' and length(key #>> '{}') <= 1000
      else key::text ~ '^-?\d+$' end)
    from jsonb_array_elements(p_value) key) else false end
$$;

create or replace function groundwell.check_agent_search(p_search jsonb)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if jsonb_typeof(p_search) is distinct from 'object' then
    perform groundwell.refuse(
      'search must be a JSON object.', 'Write {"where": {"status": "published"}}.');
  end if;
  perform groundwell.refuse(
    format('search cannot have %s: %s.', key, left(value::text, 100)),
    'It takes scopes ("all" or a list of keys), collection, sources (a list of tables), where, '
      || 'select (a list of columns), minSimilarity (from -1 to 1) and rerank (true or false).')
  from jsonb_each(p_search)
  where not case key
    when 'collection' then value in ('"code"', '"knowledge"')
    when 'sources' then groundwell.is_name_list(value)
    when 'where' then jsonb_typeof(value) = 'object'
    when 'scopes' then value = '"all"' or groundwell.is_key_list(value)
    when 'select' then groundwell.is_name_list(value)
    when 'minSimilarity' then value between '-1' and '1'
    when 'rerank' then jsonb_typeof(value) = 'boolean'
    else false end;
  -- Build the search's queries only to validate it: that refuses unknown tables, columns and
  -- values.
  perform groundwell.select_probes(current_user, groundwell.searched_tables(
    coalesce(p_search ->> 'collection', 'knowledge'), current_user, null,
    '{"scopes": "all"}' || (p_search - '{collection,select,minSimilarity,rerank}'::text[])
  ), '[]', p_search -> 'select');
  perform groundwell.where_names(p_search -> 'where') where p_search ? 'where';
end;
$$;

-- Creates or replaces an agent.
create or replace function groundwell.define_agent(
  name text,
  instructions text default '',
  search jsonb default '{}',
  recipe text default null,
  model text default null
)
returns void
language plpgsql
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_variable
begin
  search := coalesce(search, '{}');
  perform groundwell.check_agent_search(search);
  if coalesce(name, '') !~ '^[a-z][a-z0-9_-]{0,62}$' then
    perform groundwell.refuse(
      format('%L cannot name an agent.', name), 'Use lower-case letters, digits and hyphens.');
  elsif recipe is not null and not exists (select from groundwell.recipes r where r.name = recipe)
  then
    perform groundwell.refuse(
      format('There is no recipe %L.', recipe), 'Define it first, with groundwell.define_recipe.');
  elsif model !~ '^[a-z0-9_]+(:\S.*)?$' then
    perform groundwell.refuse(
      format('%L cannot name a chat model.', model), 'Write PROVIDER or PROVIDER:NAME.');
  end if;
  insert into groundwell.agents values (name, coalesce(instructions, ''), search, recipe, model)
  on conflict on constraint agents_pkey do update set
    instructions = excluded.instructions, search = excluded.search, recipe = excluded.recipe,
    model = excluded.model;
end;
$$;

create or replace function groundwell.drop_agent(name text)
returns void
language plpgsql
set search_path = public, extensions, pg_temp
as $$
begin
  delete from groundwell.agents a where a.name = drop_agent.name;
  if not found then
    perform groundwell.refuse(
      format('There is no agent %L.', name), 'List them with: select name from groundwell.agents;');
  end if;
end;
$$;

create or replace function groundwell.find_agent(p_name text, p_role name)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_agent jsonb;
begin
  if p_role = 'anon' then
    raise sqlstate 'PT401' using message = 'Agents are not open to the anon key.',
      hint = 'Sign in, and send that user''s token.';
  end if;
  select to_jsonb(a) || jsonb_build_object('recipeBudget', r.budget) into v_agent
  from groundwell.agents a
  left join groundwell.recipes r on r.name = a.recipe
  where a.name = p_name;
  if not found then
    raise sqlstate 'PT404' using
      message = format('There is no agent %s.', to_json(left(p_name, 100))),
      hint = 'Check its name, or define it with groundwell.define_agent.';
  end if;
  return v_agent;
end;
$$;

create or replace function public.groundwell_agent(p_name text)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.find_agent(p_name, current_user);
end;

-- Builds queries, to be run as the caller, for the rows in p_rows, a JSON object that maps each
-- table's name to a list of keys.
create or replace function groundwell.named_row_probes(
  p_tables groundwell.searched_table[], p_rows jsonb
)
returns groundwell.probe[]
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select groundwell.row_probe(t, array(
      select jsonb_array_elements_text(p_rows -> groundwell.table_name((t.watch).source))))
    from unnest(p_tables) t
    where t.fault is null and p_rows ? groundwell.table_name((t.watch).source));
end;
$$;

-- For each table that the filters cover, the keys that pass them. A table that cannot be read has
-- none.
create or replace function groundwell.keys_by_table(
  p_tables groundwell.searched_table[], p_selections groundwell.selection[]
)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select coalesce(jsonb_object_agg(
      groundwell.table_name((t.watch).source), coalesce(s.source_keys, '{}')), '{}')
    from unnest(p_tables) t
    left join unnest(p_selections) s on s.watch_id = (t.watch).id);
end;
$$;

-- Returns, by table, those of p_rows that pass an agent's filters. Used to screen a recipe's
-- records.
create or replace function public.groundwell_passing_rows(
  p_collection text, p_filters jsonb, p_rows jsonb
)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select
    groundwell.keys_by_table(
      searched, array(
        select s
        from
          groundwell.select_rows(groundwell.named_row_probes(searched, p_rows)) as s -- noqa: RF02
      )
    )
  from groundwell.searched_tables(p_collection, current_user, null, p_filters) as searched;
end;

select groundwell.grant_to_readers(array[
  'public.groundwell_agent', 'groundwell.find_agent',
  'public.groundwell_passing_rows', 'groundwell.named_row_probes', 'groundwell.keys_by_table'
]);
