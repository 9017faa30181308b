-- The trigger appends to a log and does nothing else. It never waits and never fails a write.

create or replace function groundwell.log_changes()
returns trigger
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
set jit = off
as $$
declare
  v_watch groundwell.watches;
  v_old text := case tg_level when 'ROW' then '(select ($2).*)' else 'old_rows' end;
  v_new text := case tg_level when 'ROW' then '(select ($3).*)' else 'new_rows' end;
  v_changed text;
  v_count bigint;
begin
  select * into v_watch from groundwell.watches where id = tg_argv[0]::integer;
  if not found then
    -- The writer's snapshot is older than the watch, as can happen under REPEATABLE READ.
    insert into groundwell.watch_faults values (tg_argv[0]::integer, 'a write could not be logged');
    return null;
  end if;
  begin
    v_changed := case tg_op
      when 'INSERT' then format('select %I, %I from %s n',
        v_watch.id_column, v_watch.scope_column, v_new)
      when 'DELETE' then format('select %I, %I from %s o',
        v_watch.id_column, v_watch.scope_column, v_old)
      when 'TRUNCATE' then
        'select source_key, null from groundwell.documents where watch_id = $1
        union select source_key, null from groundwell.jobs where watch_id = $1'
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
    -- Forty uuids fit in a row that is not compressed or moved out of line.
    execute format(
      'insert into groundwell.changes (watch_id, source_keys, scope_key)
      select $1, array_agg(id::text), scope::text
      from (select *, row_number() over () / 40 as batch from (%s) c (id, scope)) numbered
      group by batch, scope',
      v_changed)
    using v_watch.id, old, new;
    get diagnostics v_count = row_count;
  exception when others then
    -- Usually a renamed column. The watch's documents are withheld until it is reconciled.
    insert into groundwell.watch_faults values (v_watch.id, 'a write could not be logged');
    return null;
  end;
  if v_count > 0 then
    begin
      perform groundwell.wake_coalesced(v_watch.collection);
    exception when others then
      raise log 'groundwell: the wake-up failed, so this write waits for the sweep: %', sqlerrm;
    end;
  end if;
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
      left(coalesce(max(d.scope_key), ''), 500) as scope_key, min(d.changed_at) as changed_at
    from drained d join groundwell.watches w on w.id = d.watch_id,
      unnest(d.source_keys) k (source_key)
    group by w.collection, d.watch_id, k.source_key
    having not groundwell.is_too_long(k.source_key)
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
      from changed group by collection, scope_key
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
  set version = excluded.version, scope_key = excluded.scope_key,
    turn = least(j.turn, excluded.turn),
    queued_at = case when j.withholds then j.queued_at else excluded.queued_at end,
    withholds = true, lease = null, due_at = '-infinity', attempts = 0, error = null;
end;
$$;
