-- A worker's heartbeat: extends its lease on the documents and texts that it still holds.

create or replace function public.groundwell_renew_lease(p_lease uuid, p_lease_seconds float8)
returns void
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
set enable_seqscan = off
set jit = off
as $$
declare
  v_due_at timestamptz := clock_timestamp() + make_interval(secs => p_lease_seconds);
begin
  perform groundwell.require_service_role();
  -- Releasing texts skips locked rows, so it must not run while this locks them.
  perform pg_advisory_xact_lock(hashtext('groundwell'), hashtext('texts'));
  -- Skip locked rows: the worker's own commit may hold them, and waiting for it could deadlock.
  update groundwell.jobs set due_at = v_due_at
  where ctid = any(array(
    select ctid from groundwell.jobs where lease = p_lease for update skip locked));
  update groundwell.embedding_jobs set due_at = v_due_at
  where ctid = any(array(
    select ctid from groundwell.embedding_jobs where lease = p_lease for update skip locked));
end;
$$;

select groundwell.grant_to_workers(array['public.groundwell_renew_lease']);
