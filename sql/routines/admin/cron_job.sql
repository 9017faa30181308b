-- The cron job. pg_cron logs two lines for each run, and Supabase meters logs, so one run lasts a
-- minute and repeats its tasks every 10 seconds. pg_cron starts the next run when it ends.

-- Waits until second p_second of the run, and then does the task that is due at that second. Each
-- call is its own transaction, so no lock is held while it waits. If a task fails, the others in
-- those 10 seconds still run, and the error is raised after them.
create or replace function groundwell.maintain(
  p_second integer, p_started_at timestamptz default statement_timestamp()
)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_failure text := nullif(current_setting('groundwell.failed_task', true), '');
  v_task text := case
    when p_second % 10 = 0 then 'sweep'
    when p_second = 1 then 'tidy'
    when p_second % 10 = 2 then 'optimize'
    when p_second % 10 = 3 then 'reconcile_next' end;
begin
  if v_failure is not null and p_second % 10 = 9 then
    raise exception '%', v_failure;
  end if;
  perform pg_sleep_until(p_started_at + make_interval(secs => p_second));
  -- Skip the task if the run is over a minute old, so that it ends within Supabase's statement
  -- timeout.
  if v_task is not null and clock_timestamp() < p_started_at + interval '1 minute' then
    begin
      execute format('select groundwell.%I()', v_task);
    exception when others then
      perform set_config('groundwell.failed_task', format('%s: %s', v_task, sqlerrm), false);
    end;
  end if;
end;
$$;

-- The cron job's definition. Its command is a DO block that commits after each step: a function
-- cannot commit, and a procedure that commits cannot set its search_path.
create or replace function groundwell.cron_jobs()
returns table (name text, schedule text, command text)
language sql immutable
set search_path = public, extensions, pg_temp
as $$
  select 'groundwell-sweep', '10 seconds',
    'do $run$ begin for n in 0..60 loop perform groundwell.maintain(n); commit; end loop; end $run$'
$$;

select cron.schedule(name, schedule, command) from groundwell.cron_jobs();
