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
  -- A trigger that cannot write to the change log withholds its whole table from searches. So the
  -- log, and the views whose locks include it, always come after the watched tables. They
  -- come last of all, because a failed attempt may release a watched table before the log.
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
  -- A watch with storage_bucket has a trigger on storage.objects too, which an upgrade may add.
  if to_regclass('groundwell.watches') is not null then
    v_watched := v_watched || array(
      select distinct to_regclass('storage.objects') from groundwell.watches
      where storage_bucket is not null
        and has_table_privilege(to_regclass('storage.objects'), 'update'));
  end if;
  -- Searches and workers start at a public view or at groundwell.collections. Locking those first
  -- holds back new calls while the calls in flight finish.
  v_first := array(
    select oid from pg_class
    where oid <> all(v_last) and (
      oid = any(v_watched)
      or relkind = 'r' and relnamespace = 'groundwell'::regnamespace
      or relkind = 'v' and obj_description(oid, 'pg_class') = 'Groundwell')
    order by relkind <> 'v', oid is distinct from to_regclass('groundwell.collections'),
      oid <> all(v_watched), oid);

  -- This mode blocks no read or write. It comes first, with the usual timeout, because autovacuum
  -- gives way only to a lock request that has waited for deadlock_timeout.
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
          -- Workers and the sweep are known by their advisory locks. They are safe to interrupt,
          -- and are cancelled if they wait for us, because they would never all be idle together.
          v_cancelled := array(
            select distinct pid from pg_locks
            where pid = any(v_waiting) and granted and locktype = 'advisory'
              and classid = hashtext('groundwell')::oid and objsubid = 2);
          perform pg_cancel_backend(pid) from unnest(v_cancelled) pid;
          -- Give way at once to any other transaction that waits for us and holds a lock we need.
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
        -- Installing the routines takes these locks too.
        perform pg_advisory_xact_lock(hashtext('groundwell'), hashtext(name))
        from unnest('{optimize,code,knowledge}'::text[]) name where v_table = v_last[1];
        execute format('lock table %s in %s mode', v_table,
          case when v_table = any(v_watched) then current_setting('groundwell.watched_lock')
            else 'access exclusive' end);
      end loop;
      return;
    -- The last of these means that this role may not cancel a worker.
    exception when lock_not_available or deadlock_detected or insufficient_privilege then
      -- Leaving the block has released its locks. After a timeout, the next attempt starts with the
      -- busy table.
      if v_needed is not null then
        v_table := v_needed;
      elsif v_table = any(v_first) then
        v_first := v_table || array_remove(v_first, v_table);
      end if;
    end;
    exit when clock_timestamp() >= v_give_up_at;
    -- Let the transactions that waited catch up. A random pause does not fall into step with them.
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
