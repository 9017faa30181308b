-- The trigger appends to a log and does nothing else. It never fails a write.

-- SQL that logs the keys of a trigger's rows. For a row trigger, $1 is OLD and $2 is NEW.
create or replace function groundwell.logging_sql(
  p_watch_id integer, p_operation text, p_level text, out statement text, out collection text
)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_watch groundwell.watches;
  v_old text := case p_level when 'ROW' then '(select ($1).*)' else 'old_rows' end;
  v_new text := case p_level when 'ROW' then '(select ($2).*)' else 'new_rows' end;
  v_changed text;
begin
  -- Under REPEATABLE READ the writer's snapshot can be older than the watch. This then raises.
  select * into strict v_watch from groundwell.watches where id = p_watch_id;
  v_changed := case p_operation
    when 'INSERT' then format('select %I, %I from %s n',
      v_watch.id_column, v_watch.scope_column, v_new)
    when 'DELETE' then format('select %I, %I from %s o',
      v_watch.id_column, v_watch.scope_column, v_old)
    when 'TRUNCATE' then format(
      'select source_key, null from groundwell.documents where watch_id = %1$s
      union select source_key, null from groundwell.jobs where watch_id = %1$s', p_watch_id)
    -- Images, not equality: json has none, and a collation may call different texts equal.
    else (
      select format(
        'select coalesce(n.%1$I, o.%1$I), coalesce(n.%2$I, o.%2$I)
        from %3$s o full join %4$s n on n.%1$I = o.%1$I
        where record_image_ne(row(%5$s), row(%6$s))',
        v_watch.id_column, v_watch.scope_column, v_old, v_new,
        string_agg(format('o.%I', c), ', '), string_agg(format('n.%I', c), ', '))
      from unnest(groundwell.watched_columns(v_watch)) c)
    end;
  collection := v_watch.collection;
  -- Forty uuids fit in a row that is not compressed or moved out of line.
  statement := format(
    'insert into groundwell.changes (watch_id, source_keys, scope_key)
    select %s, array_agg(id::text), scope::text
    from (
      select *, row_number() over () / 40 as batch from (%s) c (id, scope) where id is not null
    ) numbered
    group by batch, scope',
    p_watch_id, v_changed);
end;
$$;

-- The watch's documents are withheld until the sweep has compared them with the table. This has no
-- lock timeout, since failing here would fail the app's write.
create or replace function groundwell.note_unlogged_write(p_watch_id integer)
returns void
language sql volatile
set search_path = public, extensions, pg_temp
set lock_timeout = 0
as $$ insert into groundwell.watch_faults values (p_watch_id, 'a write could not be logged') $$;

-- It declares no variable of a table's type: that would lock the table outside the exception block.
create or replace function groundwell.log_changes()
returns trigger
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
set lock_timeout = '100ms'
set jit = off
as $$
declare
  v_logging record;
  v_count bigint;
begin
  -- Or a row trigger would wait for a locked log once for each row.
  if current_setting('groundwell.unlogged_' || tg_argv[0], true) = 'on' then
    return null;
  end if;
  v_logging := groundwell.logging_sql(tg_argv[0]::integer, tg_op, tg_level);
  execute v_logging.statement using old, new;
  get diagnostics v_count = row_count;
  if v_count > 0 then
    perform groundwell.wake_coalesced(v_logging.collection);
  end if;
  return null;
exception when others then
  -- Usually a renamed column, or a lock on the log.
  perform groundwell.note_unlogged_write(tg_argv[0]::integer);
  perform set_config('groundwell.unlogged_' || tg_argv[0], 'on', true);
  return null;
end;
$$;

-- Held while jobs are added, claimed or released. The app's writes never take it.
create or replace function groundwell.lock_queue()
returns void
language sql volatile
set search_path = public, extensions, pg_temp
as $$ select pg_advisory_xact_lock(hashtext('groundwell'), hashtext('queue')) $$;

-- Turns logged changes into jobs, in one transaction, so a changed row is always in one of them.
create or replace function groundwell.drain_changes()
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.lock_queue();
  with drained as (
    delete from groundwell.changes
    where ctid = any(array(
      select ctid from (
        select ctid, sum(cardinality(source_keys)) over (rows unbounded preceding) as keys
        from groundwell.changes limit 50000) counted
      where keys <= 50000))
    returning *
  ),
  changed as (
    select w.collection, d.watch_id, k.source_key,
      -- The log does not say which of two entries is the later, so '' stands for "not known".
      case when min(coalesce(d.scope_key, '')) = max(d.scope_key) then left(max(d.scope_key), 500)
        else '' end as scope_key,
      min(d.changed_at) as changed_at
    from drained d join groundwell.watches w on w.id = d.watch_id,
      unnest(d.source_keys) k (source_key)
    group by w.collection, d.watch_id, k.source_key
  ),
  overlong as (
    insert into groundwell.overlong_keys
    select watch_id, source_key from changed where octet_length(source_key) > 2000
    except select * from groundwell.overlong_keys
  ),
  placed as (
    -- A scope's new jobs go behind its own, or else to the front of the queue.
    select s.*, coalesce(greatest(
      (select max(turn) from groundwell.jobs j
        where j.collection = s.collection and j.scope_key = s.scope_key and j.withholds),
      (select min(turn) from groundwell.jobs j
        where j.collection = s.collection and j.due_at <= now())), 0) as last_turn
    from (
      select collection, scope_key, array_agg(watch_id) as watch_ids,
        array_agg(source_key) as source_keys, array_agg(changed_at) as times
      from changed where octet_length(source_key) <= 2000 group by collection, scope_key
    ) s
    offset 0
  )
  insert into groundwell.jobs as j
    (watch_id, source_key, scope_key, collection, version, turn, queued_at)
  select r.watch_id, r.source_key, p.scope_key, p.collection,
    nextval('groundwell.job_versions'), p.last_turn + r.place, r.changed_at
  from placed p,
    unnest(p.watch_ids, p.source_keys, p.times)
      with ordinality r (watch_id, source_key, changed_at, place)
  -- The order in which a commit locks its jobs.
  order by r.watch_id, r.source_key
  on conflict (watch_id, source_key) do update
  set version = excluded.version,
    scope_key = case when j.scope_key = excluded.scope_key then j.scope_key else '' end,
    turn = least(j.turn, excluded.turn),
    queued_at = case when j.withholds then j.queued_at else excluded.queued_at end,
    withholds = true, lease = null, due_at = '-infinity', attempts = 0, error = null;
end;
$$;
