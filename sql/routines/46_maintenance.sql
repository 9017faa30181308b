-- What pg_cron runs, and the two calls that get stuck work moving again.

-- Removes what no chunk or model needs any more. The caller holds the scope's lock.
create or replace function groundwell.prune_scope(p_scope_id integer)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_models smallint[] := (
    select array_remove(array[c.model_id, c.next_model_id], null)
    from groundwell.scopes s join groundwell.collections c on c.name = s.collection
    where s.id = p_scope_id);
  v_table text;
begin
  foreach v_table in array array['vectors', 'embedding_jobs'] loop
    execute format(
      'delete from groundwell.%I t
      where t.scope_id = $1 and (t.model_id <> all($2) or not exists (
        select from groundwell.chunks c where c.scope_id = $1 and c.text_hash = t.text_hash))',
      v_table)
    using p_scope_id, v_models;
  end loop;
  update groundwell.scopes set prune_at = null where id = p_scope_id;
end;
$$;

-- A watch that is sound again is compared with its table, since it may have missed writes.
create or replace function groundwell.check_watches()
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
set lock_timeout = '300ms'
as $$
declare
  v_watch groundwell.watches;
  v_fault text;
begin
  for v_watch in select * from groundwell.watches w where groundwell.watch_fault(w) is not null loop
    begin
      if not exists (select from pg_class where oid = v_watch.source) then
        perform groundwell.forget_watch(v_watch.id);
        continue;
      end if;
      delete from groundwell.watch_faults where watch_id = v_watch.id;
      v_fault := groundwell.catalog_fault(v_watch);
      if v_fault is null then
        perform groundwell.reconcile_watch(v_watch);
      else
        insert into groundwell.watch_faults values (v_watch.id, v_fault);
      end if;
    exception when lock_not_available then
      raise log 'groundwell: % is locked, so its watch waits for the next sweep', v_watch.source;
    end;
  end loop;
end;
$$;

-- Makes up for lost wake-ups, and adds workers as the backlog grows: one for every 200 items,
-- up to the collection's max_workers.
create or replace function groundwell.sweep()
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_collection groundwell.collections;
  v_watches integer[];
  v_documents bigint;
  v_texts bigint;
begin
  perform groundwell.check_watches();
  perform groundwell.drain_changes();
  for v_collection in select * from groundwell.collections loop
    v_watches := groundwell.sound_watches(v_collection.name);
    select count(*) into v_documents from (
      select from groundwell.jobs
      where collection = v_collection.name and due_at <= now() and watch_id = any(v_watches)
      limit 200 * v_collection.max_workers) due;
    select count(*) into v_texts from (
      select from groundwell.models m
      join groundwell.embedding_jobs e on e.collection = v_collection.name and e.model_id = m.id
      where m.id in (v_collection.model_id, v_collection.next_model_id)
        and m.retry_at <= now() and e.due_at <= now()
      limit 200 * v_collection.max_workers) due;
    perform groundwell.wake(v_collection.name) from generate_series(1, greatest(
      groundwell.workers_wanted(v_documents, groundwell.document_workers(v_collection.name),
        v_collection.max_workers),
      groundwell.workers_wanted(v_texts, groundwell.embedding_workers(v_collection.name),
        v_collection.max_workers)));
  end loop;
end;
$$;

create or replace function groundwell.workers_wanted(p_due bigint, p_busy bigint, p_most integer)
returns bigint
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select least((p_due + 199) / 200, p_most - p_busy) $$;

create or replace function groundwell.reconcile()
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
set lock_timeout = '300ms'
as $$
declare
  v_watch groundwell.watches;
begin
  for v_watch in select * from groundwell.watches w where groundwell.watch_fault(w) is null loop
    begin
      perform groundwell.reconcile_watch(v_watch);
    exception when lock_not_available then
      raise log 'groundwell: % is locked, so it is reconciled next time', v_watch.source;
    end;
  end loop;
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
  for v_scope in
    select * from groundwell.scopes where prune_at <= now()
    order by id limit 200 for no key update skip locked
  loop
    perform groundwell.prune_scope(v_scope.id);
    perform groundwell.note_churn(v_scope.id, 0);
  end loop;
  -- pg_cron keeps its history for ever.
  delete from cron.job_run_details
  where end_time < now() - interval '1 day' and command like 'select groundwell.%';
end;
$$;

-- Queues failed documents and refused texts again, and ends a provider's rest. Returns how many.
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
  insert into groundwell.changes (watch_id, source_key, scope_key)
  select d.watch_id, d.source_key, s.scope_key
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
as $$ select groundwell.retry(p_collection, p_scope) $$;

-- For when every worker is known to be gone, as after a restart with new settings.
create or replace function groundwell.release_leases()
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.lock_queue();
  update groundwell.jobs set lease = null, due_at = '-infinity' where lease is not null;
  update groundwell.embedding_jobs set lease = null, due_at = '-infinity' where lease is not null;
  update groundwell.models set retry_at = '-infinity' where error is not null;
  perform groundwell.sweep();
end;
$$;

select groundwell.grant_to_workers(array['public.groundwell_retry']);

create or replace function groundwell.cron_jobs()
returns table (name text, schedule text, command text)
language sql immutable
set search_path = public, extensions, pg_temp
as $$
  values
    ('groundwell-sweep', '10 seconds', 'select groundwell.sweep()'),
    ('groundwell-tidy', '* * * * *', 'select groundwell.tidy()'),
    ('groundwell-reconcile', '*/15 * * * *', 'select groundwell.reconcile()')
$$;

select cron.schedule(name, schedule, command) from groundwell.cron_jobs();
