-- The RPCs with which `groundwell serve` polls for work, in place of receiving wake-ups.

create or replace function groundwell.has_unclaimed_topics()
returns boolean
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select exists (select from groundwell.scopes where collection = 'knowledge') and exists (
    select from groundwell.unembedded_topics() t
    left join groundwell.topic_vectors v using (model_id, query_hash)
    where coalesce(v.leased_until < clock_timestamp(), true))
$$;

-- {collection: max_workers} for those of the collections that could use another worker.
create or replace function groundwell.wanted_workers(p_collections text[])
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select coalesce(jsonb_object_agg(name, max_workers), '{}') from groundwell.collections
    where name = any(p_collections) and (
      groundwell.missing_workers(name, p_left_to_others => 0) > 0
      or name = 'knowledge' and groundwell.has_unclaimed_topics()));
end;
$$;

-- Whether the log or the queues hold work. It reads them in a subtransaction and rolls that back,
-- to release the table locks: a long poll that kept them would block migrations and vacuum.
create or replace function groundwell.has_work(p_collections text[])
returns boolean
language plpgsql volatile
set search_path = public, extensions, pg_temp
set lock_timeout = '10ms'
as $$
declare
  v_has_work boolean := false;
begin
  v_has_work := exists (select from groundwell.changes);
  v_has_work := v_has_work or groundwell.wanted_workers(p_collections) <> '{}';
  raise sqlstate 'GW000';
exception when sqlstate 'GW000' or lock_not_available then
  return v_has_work;
end;
$$;

-- A long poll: waits up to p_wait_seconds for work, and then returns groundwell.wanted_workers. It
-- also returns once 1,000 other transactions have written, because an open call keeps vacuum from
-- removing the app's dead rows.
create or replace function public.groundwell_poll(p_collections text[], p_wait_seconds float8)
returns jsonb
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
set statement_timeout = '60s'
set jit = off
as $$
declare
  v_until timestamptz := clock_timestamp() + make_interval(secs => p_wait_seconds);
  v_last_transaction numeric := pg_snapshot_xmax(pg_current_snapshot())::text::numeric + 1000;
begin
  perform groundwell.require_service_role();
  while clock_timestamp() < v_until loop
    exit when groundwell.has_work(p_collections)
      or pg_snapshot_xmax(pg_current_snapshot())::text::numeric >= v_last_transaction;
    perform pg_sleep(0.2);
  end loop;

  if exists (select from groundwell.changes) then
    perform groundwell.drain_changes();
  end if;
  insert into groundwell.polls (collection, polled_at)
  select c.name, clock_timestamp() from groundwell.collections c
  where c.name = any(p_collections) and not exists (
    select from groundwell.polls p
    where p.collection = c.name and p.polled_at > clock_timestamp() - interval '10 seconds')
  order by c.name
  on conflict (collection) do update set polled_at = excluded.polled_at;
  return groundwell.wanted_workers(p_collections);
end;
$$;

-- Sets a collection's model only if it has none. Replacing one needs the owner, with set_model.
create or replace function public.groundwell_set_first_model(p_collection text, p_spec text)
returns void
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
set statement_timeout = '60s'
as $$
begin
  perform groundwell.require_service_role();
  perform groundwell.lock_models(p_collection, p_exclusive => true);
  if (groundwell.collection_named(p_collection)).model_id is null then
    perform groundwell.set_model(p_collection, p_spec);
  end if;
end;
$$;

-- Queues the documents that an older chunker cut. Without this call, a server would start no
-- worker, and so notice no upgrade, until the app's next write.
create or replace function public.groundwell_note_chunker(p_collection text, p_version integer)
returns void
language sql volatile security definer
set search_path = public, extensions, pg_temp
set statement_timeout = '60s'
as $$
  select groundwell.require_service_role();
  select groundwell.note_chunker_version(p_collection, p_version);
$$;

-- The scopes of at least p_chunks chunks that lack an HNSW index for a model, largest first, each
-- as [collection, key, chunks].
create or replace function groundwell.scopes_without_hnsw(p_chunks bigint)
returns jsonb
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select to_jsonb(array(
    select jsonb_build_array(s.collection, s.scope_key, s.chunk_count)
    from groundwell.scopes s join groundwell.collections c on c.name = s.collection
    where s.chunk_count >= p_chunks and exists (
      select from unnest(array[c.model_id, c.next_model_id]) model_id
      where model_id is not null and not groundwell.has_hnsw(s.id, model_id))
    order by s.chunk_count desc))
$$;

create or replace function public.groundwell_scopes_without_hnsw(p_chunks bigint)
returns jsonb
language sql stable security definer
set search_path = public, extensions, pg_temp
as $$
  select groundwell.require_service_role();
  select groundwell.scopes_without_hnsw(p_chunks);
$$;

select groundwell.grant_to_workers(array[
  'public.groundwell_poll', 'public.groundwell_set_first_model', 'public.groundwell_note_chunker',
  'public.groundwell_scopes_without_hnsw'
]);
