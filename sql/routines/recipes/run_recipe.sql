-- Lists and runs recipes. The definition is read with the owner's rights, and its function is run
-- with the caller's.

create or replace function groundwell.describe_recipe(p_recipe groundwell.recipes)
returns jsonb
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select jsonb_build_object(
    'name', p_recipe.name,
    'description', p_recipe.description,
    'budget', p_recipe.budget,
    'params', p_recipe.params,
    'shrinkable', p_recipe.shrinkable,
    'topics', (
      select coalesce(
        jsonb_agg(
          t.row_filters || jsonb_build_object(
            'name', t.name, 'query', t.query, 'sourceTypes', t.source_types,
            'isTemplate', t.is_template
          )
          order by t.ordinal
        ),
        '[]'
      )
      from groundwell.recipe_topics as t
      where t.recipe = p_recipe.name
    )
  )
$$;

create or replace function groundwell.all_recipes()
returns jsonb
language sql stable security definer
set search_path = public, extensions, pg_temp
as $$
  select coalesce(jsonb_agg(groundwell.describe_recipe(r) order by r.name), '[]')
  from groundwell.recipes as r
$$;

create or replace function groundwell.find_recipe(p_name text)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  recipe groundwell.recipes;
  fault text;
begin
  select * into recipe from groundwell.recipes as r where r.name = p_name;
  if not found then
    raise sqlstate 'PT404' using
      message = format('There is no recipe %s.', to_json(left(p_name, 100))),
      hint = coalesce(
        'Choose from: ' || (select string_agg(name, ', ' order by name) from groundwell.recipes)
          || '.',
        'Define one with groundwell.define_recipe.'
      );
  end if;

  -- Checked again, because the function may have been replaced since the recipe was defined.
  fault := groundwell.records_function_fault(
    to_regprocedure(recipe.records_function), recipe.scope_type is not null
  );
  if recipe.records_function is not null and fault is not null then
    raise object_not_in_prerequisite_state using
      message = format('The function of recipe %s %s.', recipe.name, fault),
      hint = 'Fix the function and call groundwell.define_recipe again.';
  end if;

  return groundwell.describe_recipe(recipe) || jsonb_build_object(
    'function', regexp_replace(recipe.records_function, '\([^()]*\)$', ''),
    'scopeType', recipe.scope_type
  );
end
$$;

-- Checks the parameters and calls the function. It runs as the caller, who cannot name anything in
-- this schema, so the definition comes in as an argument.
create or replace function groundwell.call_recipe(p_recipe jsonb, p_scope text, p_params jsonb)
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  -- The required JSON form of each type. This is stricter than PostgreSQL's casts, which accept
  -- "today" as a date and guess at 01/02/2026.
  shapes constant jsonb := jsonb_build_object(
    'text', '^"',
    'uuid', '^"',
    'numeric', '^"?-?\d',
    'date', '^"\d{4}-\d\d-\d\d"$',
    'timestamptz', '^"\d{4}-\d\d-\d\d'
  );
  usage constant text := coalesce(
    (
      select 'Its params are: ' || string_agg(
        format('%s (%s%s)', name, replace(type, 'date', 'date, YYYY-MM-DD'),
          case when not required then ', optional' end), ', '
      ) || '.'
      from jsonb_to_recordset(p_recipe -> 'params') as p (name text, type text, required boolean)
    ),
    'It takes no params.'
  );
  parameter record;
  problem text;
  parses boolean;
  arguments text := '';
  records jsonb := '{}';
begin
  if jsonb_typeof(p_params) <> 'object' then
    raise sqlstate 'PT400' using message = 'params must be a JSON object.', hint = usage;
  end if;
  select format('has no param %s', to_json(left(given, 100))) into problem
  from jsonb_object_keys(p_params) as given
  where not p_recipe -> 'params' @> jsonb_build_array(jsonb_build_object('name', given));

  for parameter in
    select p.*, nullif(p_params -> p.name, 'null') as value
    from jsonb_to_recordset(p_recipe -> 'params')
      as p (name text, argument text, type text, required boolean)
  loop
    exit when problem is not null;
    if parameter.value is null then
      problem := case when parameter.required then 'needs the param ' || parameter.name end;
    elsif parameter.type = 'jsonb' then
      arguments := arguments || format(', %I => $2 -> %L', parameter.argument, parameter.name);
    else
      -- Use EXECUTE, because a cached call of pg_input_is_valid keeps the first type that it was
      -- given.
      execute 'select pg_input_is_valid($1, $2)' into parses
        using parameter.value #>> '{}', parameter.type;
      if not parses or parameter.value::text !~ coalesce(shapes ->> parameter.type, '') then
        problem := format(
          'needs %s to be of type %s, not %s',
          parameter.name, parameter.type, left(parameter.value::text, 100)
        );
      end if;
      arguments := arguments
        || format(', %I => ($2 ->> %L)::%s', parameter.argument, parameter.name, parameter.type);
    end if;
  end loop;
  if problem is not null then
    raise sqlstate 'PT400' using
      message = format('The recipe %s %s.', p_recipe ->> 'name', problem), hint = usage;
  end if;

  if p_recipe ->> 'scopeType' is not null then
    execute 'select pg_input_is_valid($1, $2)' into parses using p_scope, p_recipe ->> 'scopeType';
    if parses is not true then
      raise sqlstate 'PT400' using
        message = format(
          'The recipe %s needs contractId to be of type %s.',
          p_recipe ->> 'name', p_recipe ->> 'scopeType'
        ),
        hint = 'Its records are about one scope. Send that scope''s key, not its name.';
    end if;
    arguments := format(', $1::%s', p_recipe ->> 'scopeType') || arguments;
  end if;
  if p_recipe ->> 'function' is not null then
    execute format('select %s(%s)', p_recipe ->> 'function', ltrim(arguments, ', '))
      into records using p_scope, p_params;
  end if;
  return jsonb_build_object(
    'recipe', p_recipe - 'function' - 'scopeType', 'records', coalesce(records, '{}'),
    'ignoresScope', p_recipe ->> 'function' is not null and p_recipe ->> 'scopeType' is null
  );
end
$$;

create or replace function public.list_recipes()
returns jsonb
language sql stable
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.all_recipes();
end;

-- Returns {recipe, records}. Every function involved is STABLE, so the records share one snapshot.
create or replace function public.run_recipe(
  p_recipe text, p_scope text, p_params jsonb default '{}'
)
returns jsonb
language sql stable
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.call_recipe(
    groundwell.find_recipe(p_recipe), p_scope, coalesce(p_params, '{}')
  );
end;

select groundwell.grant_to_readers(array[
  'public.list_recipes', 'groundwell.all_recipes',
  'public.run_recipe', 'groundwell.find_recipe', 'groundwell.call_recipe'
]);
