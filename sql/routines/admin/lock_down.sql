-- PostgreSQL lets everyone execute a new function; only the grants made by name may remain.

revoke all on schema groundwell from public, anon, authenticated, service_role;
revoke all on all tables in schema groundwell from public, anon, authenticated, service_role;
revoke all on all sequences in schema groundwell from public, anon, authenticated, service_role;
revoke all on all functions in schema groundwell from public;
