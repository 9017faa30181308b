-- As on Supabase, a change to a function tells the gateway to read signatures again.

create or replace function extensions.pgrst_ddl_watch() returns event_trigger
language plpgsql set search_path = ''
as $$
begin
  notify pgrst, 'reload schema';
end
$$;

drop event trigger if exists pgrst_ddl_watch;
create event trigger pgrst_ddl_watch on ddl_command_end
when tag in ('CREATE FUNCTION', 'ALTER FUNCTION', 'DROP FUNCTION')
execute function extensions.pgrst_ddl_watch();
