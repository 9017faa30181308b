-- Marks the public objects listed in the setting groundwell.names as ours, with a comment. Then
-- drops the old functions and types that drop_routines.sql and routines/base/types.sql renamed.

do $$
declare
  v_object record;
  v_replaced text := (
    select string_agg(oid::regprocedure::text, ', ') from pg_proc
    where pronamespace = 'groundwell'::regnamespace and proname ~ '^replaced_\d+$');
  v_replaced_types text := (
    select string_agg(oid::regtype::text, ', ') from pg_type
    where typnamespace = 'groundwell'::regnamespace and typname ~ '^replaced_\d+$');
begin
  for v_object in
    select * from groundwell.objects_named(current_setting('groundwell.names')::text[])
    where not is_ours
  loop
    execute format('comment on %s %s is ''Groundwell''', v_object.kind, v_object.identity);
  end loop;
  if v_replaced is not null then
    execute 'drop function ' || v_replaced;
  end if;
  if v_replaced_types is not null then
    execute 'drop type ' || v_replaced_types;
  end if;
end;
$$;
