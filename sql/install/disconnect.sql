-- The first step of uninstalling: takes away what Groundwell put outside its own schema.

do $$
declare
  c_our_command constant text := '^(select|do .* perform) groundwell\.';
  v_function regproc;
begin
  -- Drop the trigger functions with CASCADE, which removes their triggers too. DROP TRIGGER would
  -- require owning each table.
  for v_function in
    select oid from pg_proc
    where pronamespace = 'groundwell'::regnamespace and prorettype = 'trigger'::regtype
      and proname ~ '^log_changes'
  loop
    execute format('drop function %s cascade', v_function);
  end loop;
  perform cron.unschedule(jobid) from cron.job
  where jobname like 'groundwell-%' and command ~ c_our_command;
  delete from cron.job_run_details where command ~ c_our_command;
  delete from vault.secrets where name = 'groundwell_signing_secret';
end;
$$;
