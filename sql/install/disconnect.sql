-- The first step of uninstalling: takes away what Groundwell put outside its own schema.

do $$
declare
  v_trigger record;
begin
  for v_trigger in
    select tgname, tgrelid::regclass as source from pg_trigger
    where tgfoid = to_regproc('groundwell.log_changes') and tgparentid = 0
  loop
    execute format('drop trigger %I on %s', v_trigger.tgname, v_trigger.source);
  end loop;
  perform cron.unschedule(jobid) from cron.job
  where jobname like 'groundwell-%' and command like 'select groundwell.%';
  delete from cron.job_run_details where command like 'select groundwell.%';
  delete from vault.secrets where name = 'groundwell_signing_secret';
end;
$$;
