-- Brings the triggers of existing watches up to this release. This comes last, because it may lock
-- the app's tables, for reads too, until the migration commits.

do $$
declare
  v_watch groundwell.watches;
begin
  for v_watch in
    select w.* from groundwell.watches w join pg_class c on c.oid = w.source order by w.id
  loop
    if to_regproc(groundwell.trigger_function(v_watch.id)) is not null then
      perform groundwell.write_trigger_function(v_watch);
      perform groundwell.create_object_trigger(v_watch);
    else
      -- Replace the first release's triggers. Record any fault first: if they were disabled, writes
      -- were missed, and new triggers would hide that. repair_watches, below, records the new
      -- shape.
      insert into groundwell.watch_faults
      select v_watch.id, fault from groundwell.watch_fault(v_watch) fault where fault is not null;
      update groundwell.watch_states set shape = null where watch_id = v_watch.id;
      perform groundwell.create_triggers(v_watch);
    end if;
  end loop;
  if to_regproc('groundwell.log_changes') is not null then
    drop function groundwell.log_changes cascade;
  end if;
end;
$$;

-- Schedule each watch for comparison with its table, since this release may index rows that the
-- last one left out.
update groundwell.watch_states set compared_at = least(compared_at, now() - interval '1 hour')
where true;

-- Discard the prepared SQL of each watch, since this release may generate it differently.
delete from groundwell.prepared_watches
where true;

-- Records the shapes that are missing, and prepares the watches again.
select groundwell.repair_watches();
