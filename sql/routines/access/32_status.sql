-- Freshness and status. Every count is over the rows that the caller can select.

-- The caller's chunks that have no vector from the serving model.
create or replace function groundwell.unembedded_chunks(p_access groundwell.access)
returns table (document_id bigint, given_up boolean, error text)
language plpgsql stable
set search_path = public, extensions, pg_temp
set jit = off
as $$
declare
  v_model_id smallint := (groundwell.collection_named(p_access.collection)).model_id;
begin
  return query
  select c.document_id, e.due_at = 'infinity', e.error
  from groundwell.embedding_jobs e, lateral (
    select x.document_id from groundwell.chunks x
    where x.scope_id = e.scope_id and x.text_hash = e.text_hash offset 0) c
  where e.scope_id = p_access.scope_id and e.model_id = v_model_id
    and (c.document_id in (select unnest(p_access.document_ids))) is true;
end;
$$;

create or replace function groundwell.provider_error(p_collection text)
returns text
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select m.error from groundwell.collections c join groundwell.models m on m.id = c.model_id
  where c.name = p_collection
$$;

-- Why nothing will wake a worker for queued rows, or null.
create or replace function groundwell.wake_fault(p_collection text)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if (groundwell.collection_named(p_collection)).worker_url is null
    or groundwell.signing_secret() is null
  then
    return format('No worker is configured for %s, so new writes are not indexed. '
      'Run `groundwell doctor`.', p_collection);
  end if;
  return null;
end;
$$;

create or replace function groundwell.freshness(p_access groundwell.access)
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_pending integer := cardinality(p_access.pending);
  v_unembedded bigint;
  v_failed bigint;
  v_degraded text := p_access.fault;
begin
  select count(*) filter (where not given_up), count(distinct document_id) filter (where given_up)
  into v_unembedded, v_failed from groundwell.unembedded_chunks(p_access);
  v_failed := v_failed + (
    select count(*) from groundwell.documents
    where id = any(p_access.unindexed_ids) and state = 'failed');
  if v_unembedded > 0 and v_degraded is null then
    v_degraded := groundwell.provider_error(p_access.collection);
  end if;
  if v_pending + v_unembedded > 0 and v_degraded is null then
    v_degraded := groundwell.wake_fault(p_access.collection);
  end if;
  return jsonb_build_object(
    'fresh', v_pending + v_unembedded + v_failed = 0 and v_degraded is null,
    'pending', v_pending, 'unembedded', v_unembedded, 'failed', v_failed, 'degraded', v_degraded);
end;
$$;

-- A query that was embedded just before a switch is compared with the old model's vectors, which
-- the newest chunks lack although nothing is queued for them.
create or replace function groundwell.search_freshness(
  p_access groundwell.access, p_question groundwell.question
)
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_missing bigint;
begin
  if p_question.model_id <> (groundwell.collection_named(p_access.collection)).model_id then
    select count(*) into v_missing from groundwell.chunks c
    where c.document_id = any(p_access.document_ids) and c.text_hash is not null and not exists (
      select from groundwell.vectors v
      where v.scope_id = c.scope_id and v.model_id = p_question.model_id
        and v.text_hash = c.text_hash);
  end if;
  return groundwell.freshness(p_access) || case
    when v_missing > 0 then jsonb_build_object('fresh', false, 'unembedded', v_missing)
    else '{}' end;
end;
$$;

-- Whether a write made up to p_since is still on its way. Later writes do not count, and nor do
-- vectors while the provider is resting for longer than the caller means to wait.
create or replace function groundwell.awaited(
  p_access groundwell.access, p_since timestamptz, p_seconds_left float8
)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set jit = off
as $$
declare
  v_since timestamptz := coalesce(p_since, statement_timestamp());
begin
  return jsonb_build_object(
    'since', v_since,
    'keywords', exists (
      select from unnest(p_access.pending) p, lateral (
        select from groundwell.jobs j
        where j.watch_id = p.watch_id and j.source_key = p.source_key and j.queued_at <= v_since
        offset 0) queued
    ) or cardinality(p_access.pending) > 0 and exists (
      select from groundwell.changes c, unnest(c.source_keys) k (source_key)
      where c.changed_at <= v_since and ((c.watch_id, k.source_key) in (
        select watch_id, source_key collate "C" from unnest(p_access.pending))) is true),
    'vectors', exists (
      select from groundwell.collections c join groundwell.models m on m.id = c.model_id
      where c.name = p_access.collection
        and m.retry_at < statement_timestamp() + make_interval(secs => p_seconds_left)
    ) and exists (
      select from groundwell.unembedded_chunks(p_access) u
      join groundwell.documents d on d.id = u.document_id
      where not u.given_up and d.changed_at <= v_since));
end;
$$;

create or replace function public.groundwell_awaited(
  p_collection text, p_scope text, p_since timestamptz, p_seconds_left float8
)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.awaited(groundwell.access_to(p_collection, p_scope), p_since, p_seconds_left);
end;

-- Every document that is pending, skipped or failed, or that was indexed with a note. The access
-- must have been taken with titles.
create or replace function groundwell.document_states(p_access groundwell.access)
returns table (path text, watch_id integer, source_id text, state text, reason text)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  select coalesce(p.title, p.source_key), p.watch_id, p.source_key, 'pending', coalesce((
    select case
      when j.lease is not null and j.due_at > now() then 'Being indexed.'
      when j.error is not null then 'Will be tried again after: ' || j.error end
    from groundwell.jobs j where j.watch_id = p.watch_id and j.source_key = p.source_key
  ), case when groundwell.is_too_long(p.source_key)
    then 'Its key is over 2,000 bytes long, so it cannot be indexed.'
    else 'Waiting for the indexer.' end)
  from unnest(p_access.pending) p;

  return query
  select d.title, d.watch_id, d.source_key::text collate "default",
    case when u.error is null then d.state else 'failed' end,
    coalesce('Searchable by keyword, but a part has no vector: ' || u.error, d.reason)
  from groundwell.documents d
  left join (
    select c.document_id, max(c.error) as error from groundwell.unembedded_chunks(p_access) c
    where c.given_up group by c.document_id
  ) u on u.document_id = d.id
  where d.id = any(p_access.document_ids || p_access.unindexed_ids)
    and (d.reason is not null or u.error is not null);
end;
$$;

create or replace function groundwell.status(p_access groundwell.access, p_limit integer)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  if p_limit < 0 then
    perform groundwell.refuse('p_limit is negative.', 'Give how many documents to list.');
  end if;
  return (
    with states as materialized (select * from groundwell.document_states(p_access)),
    listed as (
      select s.*, row_number() over (
        order by array_position('{failed,skipped,indexed,pending}', s.state), s.path, s.source_id
      ) as place
      from states s order by place limit p_limit
    )
    select groundwell.freshness(p_access) || jsonb_build_object(
      'total', cardinality(p_access.document_ids) + cardinality(p_access.unindexed_ids)
        + cardinality(p_access.pending),
      'indexed', cardinality(p_access.document_ids),
      'skipped', (select count(*) from states where state = 'skipped'),
      'chunks', p_access.chunk_count,
      'model', groundwell.describe_collection(p_access.collection) -> 'model',
      'omitted', (select count(*) from states) - count(*),
      'documents', coalesce(jsonb_agg(jsonb_build_object(
        'path', l.path, 'source', groundwell.table_name(w.source), 'source_id', l.source_id,
        'state', l.state, 'reason', l.reason) order by l.place), '[]'))
    from listed l join groundwell.watches w on w.id = l.watch_id);
end;
$$;

create or replace function public.index_status(
  p_collection text, p_scope text, p_limit integer default 1000
)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.status(groundwell.access_to(p_collection, p_scope, true), p_limit);
end;

select groundwell.grant_to_readers(array[
  'groundwell.awaited', 'public.groundwell_awaited', 'groundwell.status', 'public.index_status'
]);
