-- Counts the caller's agent requests in the current minute. It takes no arguments, so calling it
-- directly can only use up one's own allowance. All anonymous sign-ins share one count, because a
-- visitor can create any number of them.

create or replace function groundwell.count_agent_call()
returns integer
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_claims jsonb := nullif(current_setting('request.jwt.claims', true), '');
  v_calls integer;
begin
  if v_claims ->> 'role' = 'service_role' then
    return 0;
  end if;
  if coalesce(v_claims ->> 'sub', '') = '' then
    raise exception using errcode = 'PT401', message = 'The token names no user.',
      hint = 'Sign in, and send that user''s token.';
  end if;

  insert into groundwell.agent_calls as a
  values (
    case when v_claims ->> 'is_anonymous' = 'true' then 'anonymous' else v_claims ->> 'sub' end,
    now(), 1)
  on conflict (user_id) do update set
    calls = case when a.started_at > now() - interval '1 minute' then a.calls + 1 else 1 end,
    started_at = case
      when a.started_at > now() - interval '1 minute' then a.started_at else now() end
  returning calls into v_calls;

  -- Delete a few expired rows. Each call adds at most one, so this keeps the table small.
  delete from groundwell.agent_calls
  where user_id in (
    select user_id from groundwell.agent_calls
    where started_at < now() - interval '1 minute'
    limit 10 for update skip locked);
  return v_calls;
end;
$$;

create or replace function public.groundwell_count_agent_call()
returns integer
language sql volatile security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.count_agent_call();
end;

select groundwell.grant_to_readers(array[
  'groundwell.count_agent_call',
  'public.groundwell_count_agent_call'
]);
