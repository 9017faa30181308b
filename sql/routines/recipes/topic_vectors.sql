-- Stores the vectors of recipes' fixed queries, and of the random strings that
-- retrieve/stand_out.sql compares queries with. knowledge-ingest writes them; any caller may read
-- them.

create or replace function groundwell.stored_queries()
returns table (query text, is_template boolean)
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select query, is_template from groundwell.recipe_topics
  union all
  select unnest(groundwell.noise_texts()), false
$$;

create or replace function groundwell.unembedded_topics()
returns table (model_id smallint, model text, query_hash uuid, query text)
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select distinct m.id, m.spec, md5(t.query)::uuid, t.query
  from groundwell.collections c
  join groundwell.models m on m.id in (c.model_id, c.next_model_id)
  cross join groundwell.stored_queries() t
  where c.name = 'knowledge' and m.error is null and not t.is_template and not exists (
    select from groundwell.topic_vectors v
    where v.model_id = m.id and v.query_hash = md5(t.query)::uuid and v.embedding is not null)
$$;

-- Leases the stored queries that need a vector. Returns null while there is no knowledge to search,
-- so that unused recipes cost nothing.
create or replace function public.groundwell_claim_topics()
returns jsonb
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_topics jsonb;
begin
  perform groundwell.require_service_role();
  if not exists (select from groundwell.scopes where collection = 'knowledge') then
    return null;
  end if;
  with leased as (
    insert into groundwell.topic_vectors as v (model_id, query_hash, leased_until)
    select model_id, query_hash, now() + interval '1 minute'
    from groundwell.unembedded_topics() order by model_id, query_hash
    on conflict (model_id, query_hash) do update set leased_until = excluded.leased_until
    where v.leased_until < now()
    returning model_id, query_hash
  )
  select coalesce(jsonb_agg(jsonb_build_object('model', t.model, 'query', t.query)), '[]')
  into v_topics
  from leased join groundwell.unembedded_topics() t using (model_id, query_hash);
  return v_topics;
end
$$;

create or replace function public.groundwell_store_topic_vector(
  p_model text, p_query text, p_embedding text
)
returns void
language sql volatile security definer
set search_path = public, extensions, pg_temp
as $$
  select groundwell.require_service_role();
  update groundwell.topic_vectors v
  set embedding = groundwell.unit_vector(p_embedding::vector, m)
  from groundwell.models m
  where m.spec = p_model and v.model_id = m.id and v.query_hash = md5(p_query)::uuid;
$$;

create or replace function groundwell.refresh_topic_vectors()
returns void
language sql volatile
set search_path = public, extensions, pg_temp
as $$
  delete from groundwell.topic_vectors
  where query_hash not in (select md5(query)::uuid from groundwell.stored_queries());
  select groundwell.wake('knowledge')
  where exists (select from groundwell.unembedded_topics())
    and exists (select from groundwell.scopes where collection = 'knowledge');
$$;

select groundwell.grant_to_workers(array[
  'public.groundwell_claim_topics', 'public.groundwell_store_topic_vector'
]);
