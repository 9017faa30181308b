-- Workers lease jobs, and get each row as it stands after the claim.
-- A queue is empty when it is analysed and a connection keeps its plans, so the workers' RPCs
-- forbid sequential scans: an import would otherwise read the whole queue for each item.

create or replace function groundwell.max_attempts()
returns integer
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select 4 $$;

-- Gives back what a worker holds and has not tried.
create or replace function public.groundwell_release_documents(p_lease uuid)
returns void
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.require_service_role();
  perform groundwell.lock_queue();
  update groundwell.jobs set lease = null, due_at = '-infinity', attempts = attempts - 1
  where lease = p_lease;
end;
$$;

-- A newer chunker redoes every document, behind all other work, while the old chunks serve.
create or replace function groundwell.note_chunker_version(p_collection text, p_version integer)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  update groundwell.collections set chunker_version = p_version
  where name = p_collection and chunker_version < p_version;
  if found then
    insert into groundwell.jobs
      (watch_id, source_key, scope_key, collection, version, turn, withholds, queued_at)
    select d.watch_id, d.source_key, s.scope_key, p_collection,
      nextval('groundwell.job_versions'), 1000000000000 + d.id, false, now()
    from groundwell.documents d join groundwell.scopes s on s.id = d.scope_id
    where s.collection = p_collection and d.chunker_version < p_version
    on conflict do nothing;
  end if;
end;
$$;

-- The jobs of a broken watch wait for its repair.
create or replace function groundwell.sound_watches(p_collection text)
returns integer[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select w.id from groundwell.watches w
    where w.collection = p_collection and groundwell.watch_fault(w) is null);
end;
$$;

create or replace function groundwell.document_workers(p_collection text)
returns bigint
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select count(distinct lease) from groundwell.jobs
  where lease is not null and collection = p_collection and due_at > now()
$$;

create or replace function public.groundwell_claim_documents(
  p_collection text,
  p_lease uuid,
  p_lease_seconds float8,
  p_chunker_version integer,
  p_max_documents integer,
  p_max_bytes bigint,
  p_size_limit bigint,
  p_schema_version integer default 1
)
returns jsonb
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
set statement_timeout = '60s'
set enable_seqscan = off
set jit = off
as $$
declare
  v_max_workers integer;
  v_watches integer[];
  v_job groundwell.jobs;
  v_watch groundwell.watches;
  v_row_sql text;
  v_row jsonb;
  v_claimed jsonb[] := '{}';
  v_bytes bigint := 0;
begin
  perform groundwell.require_service_role();
  v_max_workers := (groundwell.collection_named(p_collection)).max_workers;
  -- An indexer that is out of range must stop before it leases a job or spends an attempt.
  if p_schema_version
    not between groundwell.oldest_indexer_version() and groundwell.schema_version()
  then
    return groundwell.version_range(groundwell.oldest_indexer_version());
  end if;
  -- Makes this call safe to repeat when its reply was lost.
  perform public.groundwell_release_documents(p_lease);
  perform groundwell.drain_changes();
  perform groundwell.note_chunker_version(p_collection, p_chunker_version);
  if exists (select from groundwell.jobs where collection = p_collection)
    and groundwell.document_workers(p_collection) < v_max_workers
  then
    v_watches := groundwell.sound_watches(p_collection);
  end if;

  for v_job in
    select * from groundwell.jobs
    where collection = p_collection and due_at <= clock_timestamp() and watch_id = any(v_watches)
    order by turn limit p_max_documents
    for update skip locked
  loop
    -- A job that was tried before goes alone: if it kills its worker, it takes no other along.
    exit when v_job.attempts > 0 and cardinality(v_claimed) > 0;
    if v_watch.id is distinct from v_job.watch_id then
      select * into v_watch from groundwell.watches where id = v_job.watch_id;
      v_row_sql := null;
    end if;
    begin
      v_row_sql := coalesce(v_row_sql, groundwell.row_sql(v_watch));
      v_row := groundwell.read_row(v_row_sql, v_job.source_key,
        case when v_job.attempts < groundwell.max_attempts() then p_size_limit else 0 end);
    exception when lock_not_available then
      update groundwell.jobs set lease = null, due_at = clock_timestamp() + interval '1 second'
      where (watch_id, source_key) in (
        select watch_id, source_key from groundwell.jobs
        where watch_id = v_job.watch_id and due_at <= clock_timestamp()
        order by turn limit 1000 for update skip locked);
      exit;
    when others then
      -- Otherwise one row would fail every claim, for every tenant.
      update groundwell.jobs
      set lease = null, due_at = clock_timestamp() + interval '5 minutes',
        error = format('The row could not be read (%s).', left(sqlerrm, 500))
      where watch_id = v_job.watch_id and source_key = v_job.source_key;
      continue;
    end;
    update groundwell.jobs
    set lease = p_lease, due_at = clock_timestamp() + make_interval(secs => p_lease_seconds),
      attempts = attempts + 1, version = nextval('groundwell.job_versions')
    where watch_id = v_job.watch_id and source_key = v_job.source_key
    returning * into v_job;
    v_claimed := v_claimed || jsonb_build_object(
      'watch_id', v_job.watch_id, 'source_key', v_job.source_key, 'version', v_job.version,
      'attempts_left', groundwell.max_attempts() - v_job.attempts, 'error', v_job.error,
      'row', v_row);
    -- An object in Storage may be of any size.
    v_bytes := v_bytes + case
      when v_watch.storage_bucket is null then coalesce((v_row ->> 'size')::bigint, 0)
      else p_max_bytes / 4 end;
    exit when v_bytes >= p_max_bytes or v_job.attempts > 1;
  end loop;
  if cardinality(v_claimed) > 0 then
    perform groundwell.call_for_help(p_collection);
  end if;

  return groundwell.version_range(groundwell.oldest_indexer_version()) || jsonb_build_object(
    'documents', to_jsonb(v_claimed),
    'wait_seconds', case when cardinality(v_claimed) = 0 then (
      select greatest(0.05, extract(epoch from min(greatest(due_at, now())) - clock_timestamp()))
      from groundwell.jobs
      where collection = p_collection and lease is null and watch_id = any(v_watches)
      having count(*) > 0) end);
end;
$$;

-- An attempt failed for a reason that may pass: try again in 1, 4, then 16 seconds.
create or replace function public.groundwell_postpone_document(
  p_watch_id integer, p_source_key text, p_version bigint, p_error text
)
returns void
language sql volatile security definer
set search_path = public, extensions, pg_temp
as $$
  select groundwell.require_service_role();
  update groundwell.jobs
  set lease = null, error = p_error, due_at = now() + make_interval(secs => 4 ^ (attempts - 1))
  where watch_id = p_watch_id and source_key = p_source_key and version = p_version;
$$;

-- Queues one row again. False if no watched table has it in that scope.
create or replace function public.groundwell_requeue(
  p_collection text, p_scope text, p_source_key text
)
returns boolean
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.require_service_role();
  insert into groundwell.changes (watch_id, source_keys, scope_key)
  select s.watch_id, s.source_keys, null
  from groundwell.select_rows(groundwell.listing_probes(
    groundwell.searched_tables(p_collection, current_user, p_scope, null), false,
    array[p_source_key])) s
  where s.source_keys is not null;
  return found;
end;
$$;

select groundwell.grant_to_workers(array[
  'public.groundwell_release_documents',
  'public.groundwell_claim_documents',
  'public.groundwell_postpone_document',
  'public.groundwell_requeue'
]);
