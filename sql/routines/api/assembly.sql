-- What assemble-context needs for a recipe, in two calls: the records, then every topic's search.

-- A recipe's topics are its stored searches. This lists those of their queries that have been
-- embedded with the model now in use.
create or replace function groundwell.embedded_queries(p_recipe text)
returns text[]
language sql stable security definer
set search_path = public, extensions, pg_temp
as $$
  select coalesce(array_agg(t.query), '{}')
  from groundwell.recipe_topics t
  join groundwell.topic_vectors v on v.query_hash = md5(t.query)::uuid
  join groundwell.collections c on c.name = 'knowledge' and c.model_id = v.model_id
  where t.recipe = p_recipe and v.embedding is not null
$$;

create or replace function groundwell.stored_topic_vector(p_query text, p_model text)
returns vector
language sql stable strict security definer
set search_path = public, extensions, pg_temp
as $$
  select v.embedding::vector
  from groundwell.topic_vectors v
  join groundwell.models m on m.id = v.model_id
  where v.query_hash = md5(p_query)::uuid and m.spec = p_model
$$;

create or replace function public.groundwell_recipe_records(
  p_recipe text, p_scope text, p_params jsonb, p_filters jsonb
)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select
    public.run_recipe(p_recipe, p_scope, p_params) || jsonb_build_object(
      'scope', public.groundwell_scope('knowledge', p_scope, p_filters),
      'embeddedQueries', groundwell.embedded_queries(p_recipe)
    );
end;

-- Refuses a recipe's searches if the caller is anon and together they cost over three times
-- max_anon_hits. A search costs its number of hits, at least 50, plus one for every ten characters.
create or replace function groundwell.check_anon_topics(p_questions jsonb)
returns boolean
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_collection groundwell.collections := groundwell.collection_named('knowledge');
begin
  if current_setting('role') = 'anon' and jsonb_array_length(p_questions) > 1
    and v_collection.max_anon_hits * 3 < (
    select sum(greatest((asked ->> 'p_limit')::integer, (asked ->> 'p_count')::integer, 50)
      + coalesce(least(length(asked ->> 'p_query'), v_collection.max_anon_query_characters),
        0) / 10)
    from jsonb_array_elements(p_questions) asked)
  then
    perform groundwell.refuse('These topics are too much work for one call with the anon key.',
      'Ask for fewer topics, sign in, or raise max_anon_hits in groundwell.collections.');
  end if;
  return true;
end;
$$;

-- Runs several searches in one call. Each item of p_questions holds arguments of groundwell_search.
-- One with a model and no embedding uses the stored vector of its query.
create or replace function public.groundwell_search_topics(
  p_questions jsonb, p_scope text default null
)
returns json
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select
    json_build_object(
      'searches', json_agg(
        public.groundwell_search(
          'knowledge',
          p_scope => p_scope,
          p_query => q.asked ->> 'p_query',
          p_embedding => coalesce(
            q.asked ->> 'p_embedding',
            groundwell.stored_topic_vector(q.asked ->> 'p_query', q.asked ->> 'p_model')::text
          ),
          p_model => q.asked ->> 'p_model',
          p_filters => (q.asked ->> 'p_filters')::jsonb,
          p_limit => (q.asked ->> 'p_limit')::integer,
          p_count => (q.asked ->> 'p_count')::integer,
          p_extras => (q.asked ->> 'p_extras')::jsonb
        )
        order by q.place
      )
    )
  from jsonb_array_elements(p_questions) with ordinality as q (asked, place)
  where (select groundwell.check_anon_topics(p_questions));
end;

select groundwell.grant_to_readers(array[
  'public.groundwell_recipe_records', 'groundwell.embedded_queries',
  'public.groundwell_search_topics', 'groundwell.stored_topic_vector',
  'groundwell.check_anon_topics'
]);
