-- Stands in for pg_cron. As there, a name replaces the job that had it, and nothing prunes the
-- history. local/cron.py runs the jobs.

create schema if not exists cron;

create table if not exists cron.job (
  jobid bigserial primary key,
  schedule text not null,
  command text not null,
  database text not null default current_database(),  -- noqa: RF04
  username text not null default session_user,
  active boolean not null default true,
  jobname text,
  unique (jobname, username)
);

create table if not exists cron.job_run_details (
  jobid bigint,
  runid bigserial primary key,
  job_pid integer,
  database text,  -- noqa: RF04
  username text,
  command text,
  status text,
  return_message text,
  start_time timestamptz,
  end_time timestamptz
);

create or replace function cron.schedule(job_name text, schedule text, command text)
returns bigint
language plpgsql volatile security definer set search_path = ''
as $$
declare
  id bigint;
begin
  if schedule !~ '^(([1-9]|[1-5][0-9]) seconds?|([-*,/[:alnum:]]+ +){4}[-*,/[:alnum:]]+)$' then
    raise invalid_parameter_value using
      message = 'invalid schedule: ' || schedule,
      hint = 'Use five cron fields, or an interval from ''1 seconds'' to ''59 seconds''.';
  end if;
  insert into cron.job (jobname, schedule, command) values (job_name, schedule, command)
  on conflict (jobname, username) do update
    set schedule = excluded.schedule, command = excluded.command
  returning jobid into id;
  return id;
end
$$;

create or replace function cron.schedule(schedule text, command text) returns bigint
language sql volatile
return cron.schedule(null, schedule, command);

create or replace function cron.unschedule(job_id bigint) returns boolean
language plpgsql volatile security definer set search_path = ''
as $$
begin
  delete from cron.job where jobid = job_id;
  if not found then
    raise exception 'could not find valid entry for job %', job_id;
  end if;
  return true;
end
$$;

create or replace function cron.unschedule(job_name text) returns boolean
language plpgsql volatile security definer set search_path = ''
as $$
begin
  delete from cron.job where jobname = job_name;
  if not found then
    raise exception 'could not find valid entry for job ''%''', job_name;
  end if;
  return true;
end
$$;

grant usage on schema cron to postgres;
grant select on cron.job to postgres;
grant all on cron.job_run_details, cron.job_run_details_runid_seq to postgres;
