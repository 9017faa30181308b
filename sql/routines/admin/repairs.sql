-- The sweep's pass over the watches: it forgets those whose table is gone, and repairs the others.

create or replace function groundwell.repair_watches()
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
set lock_timeout = '300ms'
as $$
declare
  v_watch groundwell.watches;
begin
  perform groundwell.prepare_watches();
  for v_watch in
    select w.* from groundwell.watches w join groundwell.watch_states s on s.watch_id = w.id
    where s.shape is distinct from groundwell.table_shape(w)
      or groundwell.watch_fault(w) is not null
    order by w.id for no key update of s skip locked
  loop
    begin
      if groundwell.successor(v_watch) is null
        and not exists (select from pg_class where oid = v_watch.source)
      then
        perform groundwell.forget_watch(v_watch.id);
      elsif groundwell.repair_watch(v_watch) then
        -- Stop after a repair that locked an app's table, since its writes wait until this commits.
        exit;
      end if;
    exception when others or query_canceled then
      raise log 'groundwell: the watch on % waits for the next sweep (SQLSTATE %)',
        v_watch.source, sqlstate;
    end;
  end loop;
end;
$$;
