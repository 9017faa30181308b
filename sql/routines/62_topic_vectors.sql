-- The vectors of recipes' fixed queries. knowledge-ingest writes them; any caller may read them.

-- Null while there is no knowledge to search, so that an unused recipe costs nothing.
create or replace function public.groundwell_unembedded_topics()
returns jsonb
language sql stable security definer
set search_path = public, extensions, pg_temp
as $$
  select (
    select coalesce(jsonb_agg(distinct jsonb_build_object('model', m.spec, 'query', t.query)), '[]')
    from groundwell.collections c
    join groundwell.models m on m.id in (c.model_id, c.next_model_id)
    cross join groundwell.recipe_topics t
    where c.name = 'knowledge' and m.error is null and not exists (
      select from groundwell.topic_vectors v
      where v.model_id = m.id and v.query_hash = md5(t.query)::uuid)
  )
  where exists (select from groundwell.scopes where collection = 'knowledge')
$$;

create or replace function public.groundwell_store_topic_vector(
  p_model text, p_query text, p_embedding text
)
returns void
language sql volatile security definer
set search_path = public, extensions, pg_temp
as $$
  insert into groundwell.topic_vectors (model_id, query_hash, embedding)
  select m.id, md5(p_query)::uuid, groundwell.unit_vector(p_embedding::vector, m)
  from groundwell.models m
  where m.spec = p_model
  on conflict do nothing
$$;

create or replace function groundwell.refresh_topic_vectors()
returns void
language sql volatile
set search_path = public, extensions, pg_temp
as $$
  delete from groundwell.topic_vectors
  where query_hash not in (select md5(query)::uuid from groundwell.recipe_topics);
  select groundwell.wake('knowledge') where public.groundwell_unembedded_topics() <> '[]';
$$;

create or replace function groundwell.stored_topic_vectors(p_recipe text, p_model text)
returns jsonb
language sql stable security definer
set search_path = public, extensions, pg_temp
as $$
  select coalesce(jsonb_object_agg(t.query, v.embedding::text::jsonb), '{}')
  from groundwell.recipe_topics t
  join groundwell.topic_vectors v on v.query_hash = md5(t.query)::uuid
  join groundwell.models m on m.id = v.model_id
  where t.recipe = p_recipe and m.spec = p_model
$$;

create or replace function public.groundwell_topic_vectors(p_recipe text, p_model text)
returns jsonb
language sql stable
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.stored_topic_vectors(p_recipe, p_model);
end;

select groundwell.grant_to_workers(array[
  'public.groundwell_unembedded_topics', 'public.groundwell_store_topic_vector'
]);
select groundwell.grant_to_readers(array[
  'public.groundwell_topic_vectors', 'groundwell.stored_topic_vectors'
]);
