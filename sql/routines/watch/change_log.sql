-- The change log: triggers append the keys of changed rows, and workers turn them into jobs. An
-- entry also has its rows' scope (for a delete, their last one), or null if that is not known.

-- Records that a write could not be logged, once per transaction. Searches then withhold the table
-- until the sweep has compared it with the index. There is no lock timeout, since an error here
-- would fail the app's write.
create or replace function groundwell.note_unlogged_write(p_watch_id integer)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
set lock_timeout = 0
as $$
declare
  v_noted text := 'groundwell.unlogged_' || p_watch_id;
begin
  if current_setting(v_noted, true) is distinct from 'on' then
    insert into groundwell.watch_faults values (p_watch_id, 'a write could not be logged');
    perform set_config(v_noted, 'on', true);
  end if;
end;
$$;

-- Waits up to 500 ms for the change log's lock, which vacuum holds briefly while it truncates the
-- log. Returns false on a timeout, or at once if this transaction has already had one.
create or replace function groundwell.wait_for_change_log(p_watch_id integer)
returns boolean
language plpgsql volatile
set search_path = public, extensions, pg_temp
set lock_timeout = '500ms'
as $$
begin
  if current_setting('groundwell.unlogged_' || p_watch_id, true) = 'on' then
    return false;
  end if;
  lock table groundwell.changes in row exclusive mode;
  return true;
exception when lock_not_available or deadlock_detected then
  return false;
end;
$$;

-- Logs every key that the index or the queue has for a watch.
create or replace function groundwell.log_known_keys(p_watch_id integer)
returns void
language sql volatile
set search_path = public, extensions, pg_temp
as $$
  insert into groundwell.changes (watch_id, source_keys)
  select p_watch_id, array_agg(source_key)
  from (
    select source_key, row_number() over () / 40 as batch from (
      select source_key from groundwell.documents where watch_id = p_watch_id
      union select source_key from groundwell.jobs where watch_id = p_watch_id) known
  ) numbered
  group by batch
$$;

-- Takes the lock that serialises adding, claiming and releasing jobs. The app's writes never take
-- it.
create or replace function groundwell.lock_queue()
returns void
language sql volatile
set search_path = public, extensions, pg_temp
as $$ select pg_advisory_xact_lock(hashtext('groundwell'), hashtext('queue')) $$;

-- The queue lane for a transaction of p_items rows: 0 for up to 9, 1 for up to 99, 2 for up to 999,
-- or else 3. Lanes take turns, so a small edit does not wait behind a bulk import.
create or replace function groundwell.size_class(p_items bigint)
returns smallint
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return width_bucket(p_items, '{10, 100, 1000}'::bigint[]);
end;
$$;

-- Moves entries from the change log to the job queue. Both happen in one transaction, so a changed
-- row is always in one or the other.
create or replace function groundwell.drain_changes()
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  c_most_keys constant integer := 50000;
  v_last_page bigint :=
    pg_relation_size('groundwell.changes') / current_setting('block_size')::integer - 1;
  v_tail tid := format('(%s,0)', greatest(v_last_page - 1, 0));
begin
  perform groundwell.lock_queue();
  if not exists (select from groundwell.changes) then
    return;
  end if;
  with drained as (
    -- Take up to 50,000 keys from the start of the log. Also take its last two pages, so that a
    -- small write which follows a bulk write is not kept waiting.
    delete from groundwell.changes
    where ctid = any(array(
      select ctid from (
        select ctid, sum(cardinality(source_keys)) over (rows unbounded preceding) as keys
        from groundwell.changes limit c_most_keys) counted
      where keys <= c_most_keys
      union all
      select ctid from groundwell.changes where ctid >= v_tail))
    returning *, xmin::text::bigint as transaction_id
  ),
  sized as (
    select *, sum(cardinality(source_keys)) over (partition by transaction_id) as transaction_keys
    from drained
  ),
  changed as (
    select w.collection, d.watch_id, k.source_key,
      -- If a row's entries disagree on its scope, use '' for unknown: the log does not say which is
      -- later.
      case when min(coalesce(d.scope_key, '')) = max(d.scope_key) then left(max(d.scope_key), 500)
        else '' end as scope_key,
      min(d.changed_at) as changed_at,
      groundwell.size_class(min(d.transaction_keys)) as size_class
    from sized d join groundwell.watches w on w.id = d.watch_id,
      unnest(d.source_keys) k (source_key)
    group by w.collection, d.watch_id, k.source_key
  ),
  overlong as (
    insert into groundwell.overlong_keys
    select watch_id, source_key from changed where octet_length(source_key) > 2000
    except select * from groundwell.overlong_keys
  ),
  placed as (
    -- Find the last `turn` (position in the queue) of each lane, to queue new jobs after it. A lane
    -- holds the jobs of transactions of similar size. An empty lane starts at the front.
    select s.*, coalesce(greatest(
      (select max(turn) from groundwell.jobs j
        where j.collection = s.collection and j.scope_key = s.scope_key
          and j.size_class = s.size_class and j.withholds),
      (select min(turn) from groundwell.jobs j
        where j.collection = s.collection and j.due_at <= now())), 0) as last_turn
    from (
      select collection, scope_key, size_class, array_agg(watch_id) as watch_ids,
        array_agg(source_key) as source_keys, array_agg(changed_at) as times
      from changed where octet_length(source_key) <= 2000
      group by collection, scope_key, size_class
    ) s
    offset 0
  )
  insert into groundwell.jobs as j
    (watch_id, source_key, scope_key, collection, size_class, version, turn, queued_at)
  select r.watch_id, r.source_key, p.scope_key, p.collection, p.size_class,
    nextval('groundwell.job_versions'), p.last_turn + r.place, r.changed_at
  from placed p,
    unnest(p.watch_ids, p.source_keys, p.times)
      with ordinality r (watch_id, source_key, changed_at, place)
  -- Lock jobs in the same order as a commit does, to avoid deadlocks.
  order by r.watch_id, r.source_key
  on conflict (watch_id, source_key) do update
  set version = excluded.version,
    scope_key = case when j.scope_key = excluded.scope_key then j.scope_key else '' end,
    size_class = case when excluded.turn < j.turn then excluded.size_class else j.size_class end,
    turn = least(j.turn, excluded.turn),
    queued_at = case when j.withholds then j.queued_at else excluded.queued_at end,
    withholds = true, lease = null, due_at = '-infinity', attempts = 0, error = null;
end;
$$;
