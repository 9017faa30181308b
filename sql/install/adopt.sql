-- Moves what has one of the names in groundwell.names out of the way, and out of the API's reach:
-- an old index would go on serving text that has left its row.

do $$
declare
  v_object record;
  v_trigger record;
begin
  for v_object in
    select * from groundwell.objects_named(current_setting('groundwell.names')::text[])
    where not is_ours
  loop
    create schema if not exists groundwell_adopted;
    execute format('alter %s %s set schema groundwell_adopted', v_object.kind, v_object.identity);
    raise info 'Moved % % to the schema groundwell_adopted.', v_object.kind, v_object.identity;
  end loop;

  -- A trigger that posts rows to the old indexer would send their text out for nothing.
  for v_trigger in
    select t.tgname, t.tgrelid::regclass as source
    from pg_trigger t join pg_proc p on p.oid = t.tgfoid
    where t.tgenabled <> 'D' and p.prosrc ~* 'net\.http_post'
      and p.prosrc || pg_get_triggerdef(t.oid) ~ '/functions/v1/(code-indexer|knowledge-ingest)'
  loop
    execute format('alter table %s disable trigger %I', v_trigger.source, v_trigger.tgname);
    raise info 'Disabled the trigger % on %.', v_trigger.tgname, v_trigger.source;
  end loop;
end;
$$;
