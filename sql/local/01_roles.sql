-- Supabase's roles, with its timeouts. The files of this folder run as the superuser at every
-- start of the embedded stack, and never on a hosted project.

do $$
begin
  if to_regrole('postgres') is null then
    create role anon nologin noinherit;
    create role authenticated nologin noinherit;
    create role service_role nologin noinherit bypassrls;
    create role authenticator login noinherit in role anon, authenticated, service_role;
    create role postgres login createdb createrole replication bypassrls
      in role anon, authenticated, service_role, pg_monitor, pg_signal_backend;
    grant set on parameter session_replication_role to postgres;

    alter role anon set statement_timeout = '3s';
    alter role authenticated set statement_timeout = '8s';
    alter role authenticator set statement_timeout = '8s';
    alter role authenticator set lock_timeout = '8s';
    alter role postgres set search_path = "$user", public, extensions;
  end if;
  execute format('alter database %I owner to postgres', current_database());
end
$$;

create schema if not exists extensions authorization postgres;
create extension if not exists vector with schema extensions;
create extension if not exists pgcrypto with schema extensions;
create extension if not exists "uuid-ossp" with schema extensions;
grant usage on schema public, extensions to anon, authenticated, service_role;
