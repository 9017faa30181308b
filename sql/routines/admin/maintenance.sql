-- The tasks of the cron job, and the two calls that get stuck work moving again.

-- Turns logged changes into jobs, wakes any missing workers and repairs watches. This recovers from
-- lost wake-ups and dead workers.
create or replace function groundwell.sweep()
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_collection text;
begin
  perform groundwell.drain_changes();
  for v_collection in select name from groundwell.collections order by name loop
    perform groundwell.finish_switch(v_collection);
    perform groundwell.wake(v_collection)
    from generate_series(1, groundwell.missing_workers(v_collection, p_left_to_others => 0));
  end loop;
  -- Repair last, because a repair may lock an app's table until this transaction ends.
  perform groundwell.repair_watches();
end;
$$;

-- Deletes scopes that have no documents. It does nothing while a commit holds the collection's
-- lock, since that commit may be about to use one of them.
create or replace function groundwell.forget_empty_scopes(p_collection text)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_empty integer[] := array(
    select id from groundwell.scopes s
    where collection = p_collection and prune_at is null
      and not exists (select from groundwell.documents where scope_id = s.id));
begin
  if v_empty <> '{}' and pg_try_advisory_xact_lock(hashtext('groundwell'), hashtext(p_collection))
  then
    with forgotten as (
      delete from groundwell.scopes where id in (
        select id from groundwell.scopes s
        where id = any(v_empty) and prune_at is null
          and not exists (select from groundwell.documents where scope_id = s.id)
        for update skip locked)
      returning id
    )
    delete from groundwell.postings where scope_id = any(array(select id from forgotten));
  end if;
end;
$$;

create or replace function groundwell.tidy()
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_scope groundwell.scopes;
begin
  -- Finish any model switch that is complete, in case the worker that completed it died first.
  perform groundwell.finish_switch(name) from groundwell.collections;
  for v_scope in
    select * from groundwell.scopes where prune_at <= now()
    order by id limit 200 for no key update skip locked
  loop
    perform groundwell.prune_scope(v_scope.id);
  end loop;
  -- Delete embedding jobs for models that are no longer in use. A scope that was created just as a
  -- switch ended can leave some.
  delete from groundwell.embedding_jobs where ctid = any(array(
    select e.ctid from groundwell.collections c, groundwell.models m, groundwell.embedding_jobs e
    where m.id is distinct from c.model_id and m.id is distinct from c.next_model_id
      and e.collection = c.name and e.model_id = m.id
    for update of e skip locked));
  delete from groundwell.topic_vectors t where not exists (
    select from groundwell.collections c
    where c.name = 'knowledge' and t.model_id in (c.model_id, c.next_model_id));
  delete from groundwell.agent_calls where user_id in (
    select user_id from groundwell.agent_calls
    where started_at < now() - interval '1 minute' for update skip locked);
  -- Delete our day-old rows from pg_cron's history, which it never prunes. A run that a restart cut
  -- short has no end_time.
  delete from cron.job_run_details
  where coalesce(end_time, start_time) < now() - interval '1 day'
    and command in (select command from groundwell.cron_jobs());
  perform groundwell.forget_empty_scopes(name) from groundwell.collections;
end;
$$;

-- Builds and merges posting lists for about two seconds, for pg_cron. Idle workers do the same.
create or replace function groundwell.optimize()
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
set lock_timeout = 0
as $$
declare
  v_until timestamptz := clock_timestamp() + interval '2 seconds';
  v_worked boolean := groundwell.optimize_index();
begin
  -- From here on, do not wait for locks. This holds one scope's lock, and waiting for another's
  -- could deadlock with a commit.
  perform set_config('lock_timeout', '1ms', true);
  while v_worked and clock_timestamp() < v_until loop
    begin
      v_worked := groundwell.optimize_index();
    exception when lock_not_available then
      return;
    end;
  end loop;
end;
$$;

-- Queues failed documents and refused texts again, and ends a provider's backoff. Returns how many.
create or replace function groundwell.retry(p_collection text, p_scope text default null)
returns bigint
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_collection groundwell.collections := groundwell.collection_named(p_collection);
  v_scope_ids integer[] := array(
    select id from groundwell.scopes
    where collection = p_collection and scope_key = coalesce(p_scope, scope_key));
  v_documents bigint;
  v_texts bigint;
begin
  insert into groundwell.changes (watch_id, source_keys, scope_key)
  select d.watch_id, array[d.source_key], s.scope_key
  from groundwell.documents d join groundwell.scopes s on s.id = d.scope_id
  where s.id = any(v_scope_ids) and d.state = 'failed';
  get diagnostics v_documents = row_count;
  update groundwell.embedding_jobs set due_at = '-infinity', attempts = 0, error = null
  where ctid = any(array(
    select ctid from groundwell.embedding_jobs
    where scope_id = any(v_scope_ids) and due_at = 'infinity' for update skip locked));
  get diagnostics v_texts = row_count;
  update groundwell.models set retry_at = '-infinity', failures = 0
  where id in (v_collection.model_id, v_collection.next_model_id) and error is not null;
  perform groundwell.wake(p_collection);
  return v_documents + v_texts;
end;
$$;

create or replace function public.groundwell_retry(p_collection text, p_scope text default null)
returns bigint
language sql volatile security definer
set search_path = public, extensions, pg_temp
as $$
  select groundwell.require_service_role();
  select groundwell.retry(p_collection, p_scope);
$$;

-- Releases every lease at once. Use it only when no worker is running, as after a restart.
create or replace function groundwell.release_leases()
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.lock_queue();
  -- Skip locked jobs: a dead worker's last call may still be running, and waiting could deadlock.
  update groundwell.jobs set lease = null, due_at = '-infinity'
  where ctid = any(array(
    select ctid from groundwell.jobs where lease is not null for update skip locked));
  update groundwell.embedding_jobs set lease = null, due_at = '-infinity'
  where ctid = any(array(
    select ctid from groundwell.embedding_jobs where lease is not null for update skip locked));
  update groundwell.models set retry_at = '-infinity' where error is not null;
  perform groundwell.sweep();
end;
$$;

select groundwell.grant_to_workers(array['public.groundwell_retry']);
