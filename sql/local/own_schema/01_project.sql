-- What an app's migrations expect of a Supabase project, beyond what Groundwell needs. The files of
-- this folder run as the superuser before `groundwell up --migrations` applies them.

-- On Supabase `postgres` may create these. Here only the superuser may.
create extension if not exists pg_stat_statements with schema extensions;
create extension if not exists moddatetime with schema extensions;

-- As under `supabase start`, the API roles get every privilege on what is created in public.
alter default privileges for role postgres in schema public
grant all on tables to anon, authenticated, service_role;
alter default privileges for role postgres in schema public
grant all on sequences to anon, authenticated, service_role;
alter default privileges for role postgres in schema public
grant all on functions to anon, authenticated, service_role;

-- The Supabase CLI's record of what it has applied.
do $$
begin
  if to_regnamespace('supabase_migrations') is null then
    create schema supabase_migrations authorization postgres
      create table schema_migrations (version text primary key, name text, statements text[]);
    create publication supabase_realtime;
    alter publication supabase_realtime owner to postgres;
  end if;
end
$$;
