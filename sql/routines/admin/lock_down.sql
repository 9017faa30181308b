-- Revokes all default access to the schema, leaving only the grants that routines make by name.
-- PostgreSQL would otherwise let everyone execute each new function.

revoke all on schema groundwell from public, anon, authenticated, service_role;
revoke all on all tables in schema groundwell from public, anon, authenticated, service_role;
revoke all on all sequences in schema groundwell from public, anon, authenticated, service_role;
revoke all on all functions in schema groundwell from public;
