-- Defining recipes. Everything that can be checked is checked here, before any request is made.

-- Why a function cannot give a recipe's records, or null if it can.
create or replace function groundwell.records_function_fault(p_function oid, p_is_scoped boolean)
returns text
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select case
    when p.oid is null then 'does not exist, or is overloaded'
    when p.prosecdef then 'is SECURITY DEFINER, so it would bypass the caller''s row policies'
    when p.prokind <> 'f' or p.proretset or p.prorettype <> 'jsonb'::regtype
      or p.proargmodes is not null then 'must return one jsonb and take plain arguments'
    when p.provolatile = 'v' then 'must be STABLE, so that it reads one snapshot'
    when p_is_scoped and (p.pronargs = 0
      or p.proargtypes[0] <> all('{text,varchar,uuid,smallint,integer,bigint}'::regtype[]))
      then 'must take the scope first, as text, uuid or an integer, unless scoped => false'
  end
  from (values (p_function)) as given (id)
  left join pg_proc as p on p.oid = given.id
$$;

-- The arguments after the scope are the parameters: p_campaign_id uuid becomes campaignId.
create or replace function groundwell.recipe_parameters(
  p_function oid, p_is_scoped boolean, p_descriptions jsonb
)
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  allowed constant regtype[] :=
    '{text,uuid,integer,bigint,numeric,boolean,date,timestamptz,jsonb}';
  argument record;
  parameters jsonb := '{}';
  public_name text;
begin
  for argument in
    select
      place,
      p.proargnames[place] as name,
      p.proargtypes[place - 1]::regtype as type,
      place <= p.pronargs - p.pronargdefaults as required
    from pg_proc as p, generate_series(1 + p_is_scoped::integer, p.pronargs) as place
    where p.oid = p_function
  loop
    public_name := replace(regexp_replace(argument.name, '^p_', ''), '_', ' ');
    public_name := left(public_name, 1) || substr(replace(initcap(public_name), ' ', ''), 2);
    if coalesce(public_name, '') !~ '^[a-z][A-Za-z0-9]*$' or parameters ? public_name then
      perform groundwell.refuse(
        format('Argument %s of %s needs a name of its own.', argument.place, p_function::regproc),
        'Name it in snake_case, such as p_campaign_id.'
      );
    elsif argument.type <> all(allowed) then
      perform groundwell.refuse(
        format('Parameter %s has the type %s.', argument.name, argument.type),
        format('Use one of: %s.', array_to_string(allowed, ', '))
      );
    end if;
    parameters := parameters || jsonb_build_object(public_name, jsonb_build_object(
      'place', argument.place,
      'name', public_name,
      'argument', argument.name,
      'type', replace(argument.type::text, 'timestamp with time zone', 'timestamptz'),
      'required', argument.required,
      'description', coalesce(p_descriptions ->> public_name, '')
    ));
  end loop;

  if jsonb_typeof(p_descriptions) is distinct from 'object' then
    perform groundwell.refuse(
      'params must be a JSON object.', 'Write {"campaignId": "What it means"}.'
    );
  end if;
  for public_name in select jsonb_object_keys(p_descriptions) loop
    if not parameters ? public_name or jsonb_typeof(p_descriptions -> public_name) <> 'string' then
      perform groundwell.refuse(
        format('params has "%s", which is not a description of a parameter.', public_name),
        'The function''s arguments declare parameters. Write {"campaignId": "What it means"}.'
      );
    end if;
  end loop;

  return (
    select coalesce(jsonb_agg(value - 'place' order by value -> 'place'), '[]')
    from jsonb_each(parameters)
  );
end
$$;

create or replace function groundwell.is_name_list(p_value jsonb)
returns boolean
language sql immutable strict
set search_path = public, extensions, pg_temp
as $$
  select jsonb_typeof(p_value) = 'array' and p_value <> '[]'
    and not p_value @? 'strict $[*] ? (@.type() != "string" || @ like_regex "^\\s*$")'
$$;

-- Whether a topic's dateFrom or dateTo is left out, an ISO date or time, or one {{key.field}}.
create or replace function groundwell.is_topic_date(p_value jsonb)
returns boolean
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select p_value is null or text ~ '^\{\{\s*\w+(\.\w+)+\s*\}\}$'
    or text ~ '^\d{4}-\d\d-\d\d([T ]([01]\d|2[0-3]):\d\d(:[0-5]\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?$'
      and pg_input_is_valid(text, 'timestamptz')
  from (select coalesce(p_value #>> '{}', '')) as given (text)
$$;

-- Why a topic is not valid, or null if it is.
create or replace function groundwell.topic_fault(p_topic jsonb)
returns text
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select case
    when jsonb_typeof(p_topic) <> 'object' then 'is not an object'
    when p_topic - fields <> '{}' then format('has unknown fields: %s', p_topic - fields)
    when coalesce(p_topic ->> 'name', '') !~ '^[a-z][a-z0-9_-]{0,62}$'
      then 'needs a name of lower-case letters, digits and hyphens'
    when p_topic ->> 'name' = 'query' then 'is named "query", which is kept for the request''s own'
    when jsonb_typeof(p_topic -> 'query') is distinct from 'string'
      or p_topic ->> 'query' !~ '\S' or length(p_topic ->> 'query') > 2000
      then 'needs a query of 1 to 2,000 characters'
    when not groundwell.is_name_list(p_topic -> 'sourceTypes')
      then 'needs sourceTypes to be a list of names, or left out'
    when not groundwell.is_name_list(p_topic -> 'sources')
      then 'needs sources to be a list of tables, or left out'
    when not groundwell.is_name_list(p_topic -> 'select') or p_topic -> 'select' -> 100 is not null
      then 'needs select to be a list of at most 100 columns, or left out'
    when (p_topic -> 'limit')::text !~ '^[1-9]\d{0,2}$'
      then 'needs limit to be a whole number from 1 to 999, or left out'
    when jsonb_typeof(p_topic -> 'preferRecent') <> 'boolean'
      then 'needs preferRecent to be true or false, or left out'
    when not (groundwell.is_topic_date(p_topic -> 'dateFrom')
      and groundwell.is_topic_date(p_topic -> 'dateTo'))
      then 'needs dateFrom and dateTo to be like 2026-03-31 or {{key.field}}, or left out'
  end
  from cast(
    '{name,query,sourceTypes,sources,where,select,limit,preferRecent,dateFrom,dateTo}' as text[]
  ) as fields
$$;

create or replace function groundwell.check_topics(p_topics jsonb)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  example constant text :=
    'Write [{"name": "risks", "query": "risks, delays", "sourceTypes": ["note"]}].';
  fault text;
begin
  if jsonb_typeof(p_topics) is distinct from 'array' or jsonb_array_length(p_topics) > 20 then
    perform groundwell.refuse('topics must be a JSON list of at most 20 topics.', example);
  end if;
  for fault in
    select format('Topic %s ', place) || coalesce(
      groundwell.topic_fault(topic),
      case when row_number() over (partition by topic -> 'name' order by place) > 1
        then 'repeats the name of an earlier one' end
    )
    from jsonb_array_elements(p_topics) with ordinality as topics (topic, place)
    order by place
  loop
    if fault is not null then
      perform groundwell.refuse(fault || '.', example);
    end if;
  end loop;
  perform groundwell.where_names(topic -> 'where')
  from jsonb_array_elements(p_topics) as topic
  where topic ? 'where';
end
$$;

-- Creates or replaces a recipe. `records` names its function.
create or replace function groundwell.define_recipe(
  name text,
  records text default null,
  topics jsonb default '[]',
  budget integer default 8000,
  shrinkable text[] default '{}',
  params jsonb default '{}',
  description text default '',
  scoped boolean default true
)
returns void
language plpgsql
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_variable
declare
  function_id oid := case when records like '%)' then to_regprocedure(records)::oid
    else to_regproc(records)::oid end;
  is_scoped boolean := scoped is not false;
  fault text := groundwell.records_function_fault(function_id, is_scoped);
  signature text;
  scope_type text;
begin
  perform groundwell.check_topics(topics);
  if coalesce(name, '') !~ '^[a-z][a-z0-9_-]{0,62}$' then
    perform groundwell.refuse(
      format('%L cannot name a recipe.', name), 'Use lower-case letters, digits and hyphens.'
    );
  elsif records is not null and fault is not null then
    perform groundwell.refuse(
      format('The function %s %s.', records, fault),
      'Write: create function NAME(p_scope uuid, ...) returns jsonb language sql stable.'
    );
  elsif records is null and topics = '[]' then
    perform groundwell.refuse('This recipe would be empty.', 'Give records, topics or both.');
  elsif records is null and topics @? '$[*] ? (@.dateFrom starts with "{" || @.dateTo starts with "{")'
  then
    perform groundwell.refuse(
      'A topic takes a date from the records, but there are none.', 'Give records, or a fixed date.'
    );
  elsif coalesce(budget, 0) < 1 then
    perform groundwell.refuse('budget must be positive.', 'Give a number of tokens.');
  elsif shrinkable is null or array_position(shrinkable, null) is not null
    or records is null and shrinkable <> '{}' then
    perform groundwell.refuse(
      'shrinkable must list keys that the recipe''s function returns.', 'Write array[''research''].'
    );
  end if;

  select
    format('%s.%I(%s)', p.pronamespace::regnamespace, p.proname, oidvectortypes(p.proargtypes)),
    case when is_scoped then p.proargtypes[0]::regtype::text end
  into signature, scope_type
  from pg_proc as p
  where p.oid = function_id;

  delete from groundwell.recipes as r where r.name = name;
  insert into groundwell.recipes
    (name, description, records_function, scope_type, params, budget, shrinkable)
  values (
    name, coalesce(description, ''), signature, scope_type,
    groundwell.recipe_parameters(function_id, is_scoped, params), budget, shrinkable
  );
  insert into groundwell.recipe_topics
    (recipe, name, ordinal, query, source_types, row_filters, is_template)
  select
    name, topic ->> 'name', place, topic ->> 'query',
    nullif(array(select jsonb_array_elements_text(topic -> 'sourceTypes')), '{}'),
    topic - '{name,query,sourceTypes}'::text[],
    records is not null and topic ->> 'query' ~ '\{\{\s*\w+(\.\w+)+\s*\}\}'
  from jsonb_array_elements(topics) with ordinality as given (topic, place);
  perform groundwell.refresh_topic_vectors();
end
$$;

create or replace function groundwell.drop_recipe(name text)
returns void
language plpgsql
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.refuse(
    format('The agent %s uses the recipe %s.', a.name, a.recipe), 'Redefine or drop it first.'
  )
  from groundwell.agents as a
  where a.recipe = drop_recipe.name;
  delete from groundwell.recipes as r where r.name = drop_recipe.name;
  if not found then
    perform groundwell.refuse(
      format('There is no recipe %L.', name), 'List them with: select list_recipes();'
    );
  end if;
  perform groundwell.refresh_topic_vectors();
end
$$;
