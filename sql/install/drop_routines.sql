-- Drops our functions and views that are named in groundwell.names. `create or replace` cannot
-- reorder a view's columns or change a signature. Nothing cascades: whatever an object of the
-- app's depends on stays, and groundwell.pinned then says what holds each public one.

do $$
declare
  v_object record;
  v_progress boolean := true;
  v_pinned text[];
  v_detail text;
begin
  -- Each round frees what the objects of the round before depended on.
  while v_progress loop
    v_progress := false;
    v_pinned := '{}';
    for v_object in
      select * from groundwell.objects_named(current_setting('groundwell.names')::text[])
      where is_ours
    loop
      begin
        execute format('drop %s %s', v_object.kind, v_object.identity);
        v_progress := true;
      exception when dependent_objects_still_exist then
        get stacked diagnostics v_detail = pg_exception_detail;
        if v_object.name like 'public.%' then
          v_pinned := v_pinned || replace(v_detail, e'\n', '; ');
        end if;
      end;
    end loop;
  end loop;
  -- An internal function that a pinned one calls makes way for its successor, whose signature may
  -- differ. stamp.sql drops it, once the pinned one has been replaced. One that anything else
  -- depends on could not be dropped then, so it is replaced in place.
  for v_object in
    select identity, identity::regprocedure::oid as id
    from groundwell.objects_named(current_setting('groundwell.names')::text[]) o
    where case when kind = 'function' and name like 'groundwell.%' then not exists (
      select from pg_depend d
      left join pg_rewrite r on d.classid = 'pg_rewrite'::regclass and r.oid = d.objid,
        pg_identify_object(case when r.oid is null then d.classid else 'pg_class'::regclass end,
          coalesce(r.ev_class, d.objid), 0) dependent
      where d.refobjid = o.identity::regprocedure and dependent.identity not in (
        select identity from groundwell.objects_named(current_setting('groundwell.names')::text[])
        where is_ours)) end
  loop
    execute format('alter function %s rename to %I', v_object.identity, 'replaced_' || v_object.id);
  end loop;
  perform set_config('groundwell.pinned', array_to_string(v_pinned, '; '), true);
end;
$$;
