-- Freshness. Every count is over the rows that the caller can select.

-- The chunks of the caller's visible rows (p_access) that have no vector from the model now in use.
create or replace function groundwell.unembedded_chunks(p_access groundwell.access)
returns table (document_id bigint, given_up boolean, error text)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_model_id smallint := (groundwell.collection_named(p_access.collection)).model_id;
begin
  if v_model_id is null then
    return;
  end if;
  -- Read whichever is shorter, the caller's chunks or the embedding queue, and look each up in the
  -- other.
  if exists (
    select from groundwell.embedding_jobs
    where scope_id = any(p_access.scope_ids) and model_id = v_model_id offset p_access.chunk_count)
  then
    return query
    select c.document_id, e.due_at = 'infinity', e.error
    from groundwell.chunks c, lateral (
      select x.due_at, x.error from groundwell.embedding_jobs x
      where x.scope_id = c.scope_id and x.model_id = v_model_id and x.text_hash = c.text_hash
      offset 0) e
    where c.document_id = any(p_access.document_ids);
  else
    return query
    select c.document_id, e.due_at = 'infinity', e.error
    from groundwell.embedding_jobs e, lateral (
      select x.document_id from groundwell.chunks x
      where x.scope_id = e.scope_id and x.text_hash = e.text_hash offset 0) c
    where e.scope_id = any(p_access.scope_ids) and e.model_id = v_model_id
      and (c.document_id in (select unnest(p_access.document_ids))) is true;
  end if;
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
  if not groundwell.is_polled(p_collection) and (
    (groundwell.collection_named(p_collection)).worker_url is null
    or groundwell.signing_secret() is null)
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
  if p_access.unindexed_ids <> '{}' then
    v_failed := v_failed + (
      select count(*) filter (where state = 'failed') from groundwell.documents
      where id = any(p_access.unindexed_ids));
  end if;
  if (v_unembedded > 0 or p_access.is_capped) and v_degraded is null then
    v_degraded := groundwell.provider_error(p_access.collection);
  end if;
  if v_pending + v_unembedded > 0 and v_degraded is null then
    v_degraded := groundwell.wake_fault(p_access.collection);
  end if;
  return jsonb_build_object(
    'fresh', v_pending + v_unembedded + v_failed = 0 and v_degraded is null
      and not p_access.is_capped,
    'pending', v_pending, 'unembedded', v_unembedded, 'failed', v_failed, 'degraded', v_degraded,
    'capped', p_access.is_capped);
end;
$$;

-- The freshness of a search's reply. It is not fresh if the request was cut to a limit, or if the
-- model was switched after the query was embedded. The newest chunks then lack the old model's
-- vectors, and they cannot be counted because nothing is queued for them.
create or replace function groundwell.search_freshness(
  p_access groundwell.access, p_question groundwell.question
)
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_freshness jsonb := groundwell.freshness(p_access);
  v_notice text := p_question.notice;
begin
  if p_question.model_id is not null
    and p_question.model_id <> (groundwell.collection_named(p_access.collection)).model_id
  then
    v_notice := concat_ws(' ', v_notice,
      'The embedding model changed during this search. Search again.');
  end if;
  return case when v_notice is null then v_freshness else v_freshness || jsonb_build_object(
    'fresh', false, 'degraded', concat_ws(' ', v_freshness ->> 'degraded', v_notice)) end;
end;
$$;

-- Every document that is pending, skipped or failed, or that was indexed with a note. p_access must
-- come from groundwell.access_to with p_with_titles.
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
