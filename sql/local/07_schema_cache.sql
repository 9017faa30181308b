-- As on Supabase, a change to a function tells the gateway to read signatures again.

create or replace function extensions.pgrst_ddl_watch() returns event_trigger
language plpgsql set search_path = ''
as $$
begin
  notify pgrst, 'reload schema';
end
$$;

do $$
begin
  if not exists (select from pg_event_trigger where evtname = 'pgrst_ddl_watch') then
    create event trigger pgrst_ddl_watch on ddl_command_end
    when tag in ('CREATE FUNCTION', 'ALTER FUNCTION', 'DROP FUNCTION')
    execute function extensions.pgrst_ddl_watch();
  end if;
end
$$;
