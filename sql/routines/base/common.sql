-- Grants and errors, for the routines that follow.

create or replace function groundwell.grant_to(p_names text[], p_roles text)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_name text;
  v_is_view boolean;
  v_object text;
begin
  foreach v_name in array p_names loop
    v_is_view := to_regclass(v_name) is not null;
    v_object := case when v_is_view then v_name else v_name::regproc::regprocedure::text end;
    -- Revoke first, because older Supabase projects grant everything by default and newer ones
    -- nothing.
    execute format('revoke all on %s %s from public, anon, authenticated, service_role',
      case when v_is_view then 'table' else 'function' end, v_object);
    execute format('grant %s %s to %s',
      case when v_is_view then 'select on table' else 'execute on function' end, v_object, p_roles);
    if v_name like 'public.%' then
      -- Marks the object as ours, for upgrades and for uninstalling.
      execute format('comment on %s %s is %L',
        case when v_is_view then 'view' else 'function' end, v_object, 'Groundwell');
    end if;
  end loop;
end;
$$;

-- Grants to every API role. They still cannot call a function in schema groundwell by name, because
-- they have no USAGE on that schema.
create or replace function groundwell.grant_to_readers(p_names text[])
returns void
language sql volatile
set search_path = public, extensions, pg_temp
as $$ select groundwell.grant_to(p_names, 'anon, authenticated, service_role') $$;

create or replace function groundwell.grant_to_workers(p_names text[])
returns void
language sql volatile
set search_path = public, extensions, pg_temp
as $$ select groundwell.grant_to(p_names, 'service_role') $$;

-- Sets planner options on the SECURITY DEFINER functions that a request calls. The options apply to
-- all that such a function calls, and end when it returns. The app's tables are queried outside
-- these functions, so the app's policies never run under the options.
--
-- Plans are generic, because planning costs more than most of these statements do. A plan may then
-- be made while a table is empty, and used when it is large. So statements on our tables leave the
-- planner no choice: scans are off, and a join is written `lateral (... offset 0)`, which can only
-- be run as one index look-up for each row. tests/sql/test_plans.py checks this.
create or replace function groundwell.plan_for_index_reads(p_names text[])
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_name text;
begin
  foreach v_name in array p_names loop
    execute format(
      'alter function %s set plan_cache_mode = force_generic_plan set enable_seqscan = off '
      'set enable_bitmapscan = off set max_parallel_workers_per_gather = 0 set jit = off '
      'set work_mem = %L', v_name, '64MB');
  end loop;
end;
$$;

-- Whether the caller is the service role or the owner. It works inside a SECURITY DEFINER function.
create or replace function groundwell.caller_is_service_role()
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  -- Read the caller from the `role` setting, because current_user is the function's owner here.
  v_caller name := coalesce(nullif(current_setting('role'), 'none'), session_user);
begin
  return pg_has_role(v_caller, 'service_role', 'usage')
    or pg_has_role(v_caller, current_user, 'usage');
end;
$$;

-- Raises an error unless the caller is the service role. Every SECURITY DEFINER function in public
-- calls this first, because a restore into a project with default privileges lets anon execute them
-- all.
create or replace function groundwell.require_service_role()
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if not groundwell.caller_is_service_role() then
    raise insufficient_privilege using
      message = 'Only the service role may call this function.', hint = 'Send the service key.';
  end if;
end;
$$;

-- Raises an error for a bad request. PostgREST answers this error code with HTTP 400.
create or replace function groundwell.refuse(p_message text, p_hint text)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  raise exception using errcode = 'PT400', message = p_message, hint = p_hint;
end;
$$;

create or replace function groundwell.check_limit(
  p_name text, p_limit integer, p_most integer, p_hint text default 'Ask for fewer.'
)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if (p_limit between 1 and p_most) is not true then
    perform groundwell.refuse(
      format('%s is %s, outside the limit of 1 to %s.', p_name, quote_nullable(p_limit), p_most),
      p_hint);
  end if;
end;
$$;

create or replace function groundwell.collection_named(p_name text)
returns groundwell.collections
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_collection groundwell.collections;
begin
  select * into v_collection from groundwell.collections where name = p_name;
  if not found then
    perform groundwell.refuse(
      format('There is no collection %L.', left(p_name, 100)), 'Use ''code'' or ''knowledge''.');
  end if;
  return v_collection;
end;
$$;
