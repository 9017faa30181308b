-- Workers lease jobs here, and get each job's source row as it is after the claim. The workers'
-- RPCs turn sequential scans off. A queue is usually empty when it is analysed, so a cached plan
-- would otherwise read the whole queue for each item of an import.

create or replace function groundwell.max_attempts()
returns integer
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select 4 $$;

-- Returns a worker's unfinished jobs to the queue, without counting the attempt.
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

-- When a worker has a newer chunker, queues every document again, behind all other work. The old
-- chunks stay searchable until they are replaced.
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

-- The ids of the collection's watches that have no fault. Only their jobs can be claimed.
create or replace function groundwell.healthy_watches(p_collection text)
returns integer[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select (watch).id from groundwell.signed_watches(p_collection)
    -- Skip the full checks if nothing has changed since the watch last passed them; see
    -- watch/prepared.sql.
    where case when (pieces).signature = signature then true
      else groundwell.watch_fault(watch) is null end);
end;
$$;

create or replace function groundwell.document_workers(p_collection text)
returns bigint
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select count(distinct lease) from groundwell.jobs
  where lease is not null and collection = p_collection and due_at > clock_timestamp()
$$;

-- Locks the first jobs that are due, and groups them by watch. A job that was tried before is
-- claimed alone, so that no other job loses an attempt if it crashes the worker.
create or replace function groundwell.lock_due_jobs(
  p_collection text, p_watches integer[], p_limit integer
)
returns table (watch_id integer, source_keys text[], job_ctids tid[], attempts integer)
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
declare
  v_now timestamptz := clock_timestamp();
begin
  return query
  select watch_id, array_agg(source_key), array_agg(job_ctid), max(attempts)
  from (
    select *, row_number() over ahead as place, max(attempts) over ahead as most_attempts
    from (
      select ctid as job_ctid, watch_id, source_key, attempts from groundwell.jobs
      where collection = p_collection and due_at <= v_now and watch_id + 0 = any(p_watches)
      order by turn limit p_limit for update skip locked) due
    window ahead as (rows unbounded preceding)) placed
  where place = 1 or most_attempts = 0
  group by watch_id order by min(place);
end;
$$;

-- Leases the jobs whose rows were read, and returns them with those rows. A job whose row could not
-- be read waits five minutes. The arrays are in the same order; p_job_ctids may be longer.
create or replace function groundwell.lease_jobs(
  p_job_ctids tid[], p_rows json[], p_errors text[], p_lease uuid, p_lease_seconds float8
)
returns json[]
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_due_at timestamptz := clock_timestamp() + make_interval(secs => p_lease_seconds);
  v_max_attempts integer := groundwell.max_attempts();
  v_leased json[];
begin
  with reached as (
    select * from unnest(p_job_ctids[:cardinality(p_rows)], p_rows, p_errors)
      with ordinality r (job_ctid, source_row, error, place)
  ),
  unreadable as (
    update groundwell.jobs j
    set lease = null, due_at = clock_timestamp() + interval '5 minutes',
      error = format('The row could not be read (%s).', r.error)
    from reached r where j.ctid = r.job_ctid and r.error is not null
  ),
  leased as (
    update groundwell.jobs j
    set lease = p_lease, due_at = v_due_at, attempts = j.attempts + 1,
      version = nextval('groundwell.job_versions')
    from reached r where j.ctid = r.job_ctid and r.error is null
    returning r.place, j.watch_id, j.source_key, j.version, j.attempts, j.error, j.size_class,
      r.source_row
  )
  select array_agg(json_build_object(
    'watch_id', watch_id, 'source_key', source_key, 'version', version,
    'attempts_left', v_max_attempts - attempts, 'error', error, 'size_class', size_class,
    'row', source_row) order by place)
  into v_leased from leased;
  return v_leased;
end;
$$;

-- Claims due jobs, up to the limits on documents and bytes, and returns them with their rows. For
-- each watch, one query reads the rows and one statement leases the jobs.
create or replace function groundwell.claim_jobs(
  p_collection text, p_watches integer[], p_lease uuid, p_lease_seconds float8,
  p_max_documents integer, p_max_bytes bigint, p_size_limit bigint
)
returns json[]
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_due record;
  v_read record;
  v_claimed json[] := '{}';
begin
  for v_due in select * from groundwell.lock_due_jobs(p_collection, p_watches, p_max_documents) loop
    begin
      v_read := groundwell.read_rows(
        (select w from groundwell.watches w where id = v_due.watch_id), v_due.source_keys,
        case when v_due.attempts < groundwell.max_attempts() then p_size_limit else 0 end,
        p_max_bytes);
    exception when lock_not_available then
      update groundwell.jobs set lease = null, due_at = clock_timestamp() + interval '1 second'
      where ctid = any(v_due.job_ctids);
      exit;
    end;
    v_claimed := v_claimed || groundwell.lease_jobs(
      v_due.job_ctids, v_read.source_rows, v_read.errors, p_lease, p_lease_seconds);
    p_max_bytes := p_max_bytes - v_read.bytes;
    exit when p_max_bytes <= 0;
  end loop;
  return v_claimed;
end;
$$;

-- The reply is json, not jsonb, because the rows are only passed on and need no parsing here.
create or replace function public.groundwell_claim_documents(
  p_collection text,
  p_lease uuid,
  p_lease_seconds float8,
  p_chunker_version integer,
  p_max_documents integer,
  p_max_bytes bigint,
  p_size_limit bigint,
  p_schema_version integer
)
returns json
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
set statement_timeout = '60s'
set enable_seqscan = off
set jit = off
as $$
declare
  v_max_workers integer;
  v_watches integer[];
  v_claimed json[] := '{}';
  v_wait_seconds numeric;
begin
  perform groundwell.require_service_role();
  v_max_workers := (groundwell.collection_named(p_collection)).max_workers;
  -- An indexer of another version must stop before it leases a job or spends an attempt.
  if p_schema_version <> groundwell.schema_version() then
    return json_build_object('schema_version', groundwell.schema_version());
  end if;
  -- Release what this lease already holds, so that the call can be repeated if its reply was lost.
  perform public.groundwell_release_documents(p_lease);
  perform groundwell.drain_changes();
  perform groundwell.note_chunker_version(p_collection, p_chunker_version);
  if exists (select from groundwell.jobs where collection = p_collection)
    and groundwell.document_workers(p_collection) < v_max_workers
  then
    v_watches := groundwell.healthy_watches(p_collection);
    v_claimed := groundwell.claim_jobs(p_collection, v_watches, p_lease, p_lease_seconds,
      p_max_documents, p_max_bytes, p_size_limit);
  end if;

  if cardinality(v_claimed) > 0 then
    perform groundwell.request_more_workers(p_collection);
  else
    select greatest(0.05, extract(epoch from min(greatest(due_at, now())) - clock_timestamp()))
    into v_wait_seconds from groundwell.jobs
    where collection = p_collection and lease is null and watch_id = any(v_watches)
    having count(*) > 0;
  end if;
  return json_build_object(
    'schema_version', groundwell.schema_version(),
    'documents', v_claimed, 'wait_seconds', v_wait_seconds);
end;
$$;

-- Schedules a retry after a temporary failure: in 1, 4, then 16 seconds.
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

select groundwell.grant_to_workers(array[
  'public.groundwell_release_documents',
  'public.groundwell_claim_documents',
  'public.groundwell_postpone_document'
]);
