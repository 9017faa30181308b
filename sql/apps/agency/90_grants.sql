-- Every function here but my_contracts runs with the caller's rights, so RLS decides what it gives.

revoke all on all routines in schema groundwell_agency from public, anon;
grant execute on all functions in schema groundwell_agency to authenticated, service_role;
