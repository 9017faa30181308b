-- Locks every table and view that an upgrade or an uninstall may change, before it changes any.
-- Watched tables are locked in the mode that groundwell.watched_lock names, so that no trigger
-- runs while its functions are replaced. Our own tables and views are locked against reads too.
--
-- No order of locking suits all traffic: one transaction writes and then searches, and another does
-- the reverse. So each attempt gets all the locks or releases them all, and it ends before
-- deadlock_timeout, when PostgreSQL would cancel a transaction of the app's to break a cycle.

do $$
declare
  c_longest_attempt constant interval := 0.8 * least(
    current_setting('deadlock_timeout')::interval, '1 second');
  c_patience constant interval :=
    coalesce(nullif(current_setting('groundwell.lock_patience', true), ''), '30 seconds');
  v_give_up_at timestamptz := clock_timestamp() + c_patience;
  v_watched regclass[] := array(
    select distinct t.tgrelid from pg_trigger t join pg_proc p on p.oid = t.tgfoid
    where p.pronamespace = 'groundwell'::regnamespace and t.tgparentid = 0
      and has_table_privilege(t.tgrelid, 'update')
    order by 1);
  -- These are locked last: the change log, and the views that read it. If the log were locked while
  -- a watched table was not, a write to that table could not be logged, and the table would be
  -- withheld from searches.
  v_last regclass[] := array(
    select oid from pg_class
    where relnamespace = 'groundwell'::regnamespace
      and (relkind = 'v' or relname in ('changes', 'watch_faults'))
    order by relname <> 'watch_faults', oid);
  v_first regclass[];
  v_table regclass;
  v_waiting integer[];
  v_cancelled integer[];
  v_needed regclass;
  v_began_at timestamptz;
  v_time_left interval;
begin
  -- Also lock storage.objects if a watch has storage_bucket, since an upgrade may add a trigger
  -- there.
  if to_regclass('groundwell.watches') is not null then
    v_watched := v_watched || array(
      select distinct to_regclass('storage.objects') from groundwell.watches
      where storage_bucket is not null
        and has_table_privilege(to_regclass('storage.objects'), 'update'));
  end if;
  -- Lock the public views and groundwell.collections first. Every search and worker starts at one
  -- of them, so new calls wait while the running ones finish.
  v_first := array(
    select oid from pg_class
    where oid <> all(v_last) and (
      oid = any(v_watched)
      or relkind = 'r' and relnamespace = 'groundwell'::regnamespace
      or relkind = 'v' and obj_description(oid, 'pg_class') = 'Groundwell')
    order by relkind <> 'v', oid is distinct from to_regclass('groundwell.collections'),
      oid <> all(v_watched), oid);

  -- First take a lock that blocks only vacuum, with the usual timeout. Autovacuum yields only to a
  -- request that has waited for deadlock_timeout, which the short attempts below never do.
  foreach v_table in array v_first || v_last loop
    execute format('lock table %s in share update exclusive mode', v_table);
  end loop;

  loop
    v_began_at := clock_timestamp();
    v_needed := null;
    begin
      foreach v_table in array v_first || v_last loop
        if v_table = any(v_first || v_last[1]) then
          v_waiting := array(
            select pid from pg_locks
            where not granted and pg_backend_pid() = any(pg_blocking_pids(pid)));
          -- Cancel any of Groundwell's workers or sweeps that are waiting for us, found by their
          -- advisory locks. Their work is redone later, and they would otherwise never all be idle
          -- at once.
          v_cancelled := array(
            select distinct pid from pg_locks
            where pid = any(v_waiting) and granted and locktype = 'advisory'
              and classid = hashtext('groundwell')::oid and objsubid = 2);
          perform pg_cancel_backend(pid) from unnest(v_cancelled) pid;
          -- Abandon this attempt if any other transaction waits for us while holding a lock that we
          -- need, since that would be a deadlock.
          select relation into v_needed from pg_locks
          where pid = any(v_waiting) and pid <> all(v_cancelled)
            and granted and relation = any(v_first || v_last)
            and (relation <> all(v_watched) or mode not in ('AccessShareLock', 'RowShareLock'));
          if found then
            raise lock_not_available;
          end if;
        end if;
        v_time_left := v_began_at + c_longest_attempt - clock_timestamp();
        perform set_config(
          'lock_timeout', greatest(1, ceil(1000 * extract(epoch from v_time_left)))::text, true);
        -- Take the advisory locks that installing the routines needs, just before the change log.
        perform pg_advisory_xact_lock(hashtext('groundwell'), hashtext(name))
        from unnest('{optimize,code,knowledge}'::text[]) name where v_table = v_last[1];
        execute format('lock table %s in %s mode', v_table,
          case when v_table = any(v_watched) then current_setting('groundwell.watched_lock')
            else 'access exclusive' end);
      end loop;
      return;
    -- insufficient_privilege means that this role may not cancel a worker.
    exception when lock_not_available or deadlock_detected or insufficient_privilege then
      -- The exception has released this attempt's locks. After a timeout, move the busy table to
      -- the front, so that the next attempt waits for it while holding nothing.
      if v_needed is not null then
        v_table := v_needed;
      elsif v_table = any(v_first) then
        v_first := v_table || array_remove(v_first, v_table);
      end if;
    end;
    exit when clock_timestamp() >= v_give_up_at;
    -- Pause so that blocked transactions can finish. The length is random, so that the attempts do
    -- not keep colliding with periodic traffic.
    perform pg_sleep_for(random() * greatest(clock_timestamp() - v_began_at, '50 milliseconds'));
  end loop;

  raise exception 'Table % stayed in use by process %, so nothing was changed.', v_table, (
    select coalesce(string_agg(distinct pid::text, ', '), 'unknown') from pg_locks
    where relation = v_table and granted and pid <> pg_backend_pid()
      and database = (select oid from pg_database where datname = current_database()))
  using errcode = 'PT503',
    hint = 'Look that process up in pg_stat_activity. Run this again when its transaction has ended.';
end;
$$;
