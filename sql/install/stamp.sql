-- Marks the public objects in groundwell.names, which a script has just created, as ours.

do $$
declare
  v_object record;
begin
  for v_object in
    select * from groundwell.objects_named(current_setting('groundwell.names')::text[])
    where not is_ours
  loop
    execute format('comment on %s %s is ''Groundwell''', v_object.kind, v_object.identity);
  end loop;
end;
$$;
