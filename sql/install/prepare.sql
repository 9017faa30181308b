-- Checks that this is a Supabase project that can hold Groundwell, turns on the extensions that it
-- lacks, and creates the ledger. The embedded stack's stand-ins count as extensions.

do $$
declare
  v_needed record;
  v_installed record;
begin
  if current_setting('server_version_num')::integer < 170000 then
    raise exception 'Groundwell needs PostgreSQL 17 or later; this is %.',
      current_setting('server_version')
    using errcode = 'PT409', hint = 'Upgrade the project first.';
  end if;
  if to_regrole('service_role') is null or to_regnamespace('auth') is null then
    raise exception 'This database lacks the roles or the auth schema of a Supabase project.'
    using errcode = 'PT409', hint = 'Name the database postgres of a Supabase project.';
  end if;

  for v_needed in
    select * from (values
      ('vector', 'extensions', null),
      ('pgcrypto', 'extensions', null),
      ('fuzzystrmatch', 'extensions', null),
      ('pg_net', 'extensions', 'net.http_request_queue'),
      ('pg_cron', 'pg_catalog', 'cron.job'),
      ('supabase_vault', 'vault', 'vault.decrypted_secrets')
    ) e (name, schema, sign)
    where to_regclass(sign) is null and name not in (select extname from pg_extension)
  loop
    begin
      execute format('create extension %I with schema %I', v_needed.name, v_needed.schema);
    exception when others then
      raise exception 'The extension % could not be created: %.', v_needed.name, sqlerrm
      using errcode = 'PT409', hint = 'Enable it in the dashboard, under Database > Extensions.';
    end;
  end loop;

  for v_installed in
    select extname, extversion, extnamespace::regnamespace::text as schema
    from pg_extension where extname in ('vector', 'pgcrypto', 'fuzzystrmatch')
  loop
    if v_installed.schema not in ('public', 'extensions') then
      raise exception 'The extension % is in schema %, where Groundwell cannot find it.',
        v_installed.extname, v_installed.schema
      using errcode = 'PT409',
        hint = format('Run: alter extension %I set schema extensions;', v_installed.extname);
    end if;
    if v_installed.extname = 'vector'
      and string_to_array(v_installed.extversion, '.')::integer[] < '{0,8}'
    then
      raise exception 'Groundwell needs pgvector 0.8 or later; this is %.', v_installed.extversion
      using errcode = 'PT409', hint = 'Run: alter extension vector update;';
    end if;
  end loop;
end;
$$;

create schema if not exists groundwell;

create table if not exists groundwell.applied_scripts (
  name text primary key,
  checksum text not null,  -- noqa: RF04
  -- The functions and views that the script defines, so that a later release can drop retired ones.
  declared text[] not null,
  release text not null,  -- noqa: RF04
  applied_at timestamptz not null default now()
);

-- The functions and views with these names, and any table that has taken such a name.
create or replace function groundwell.objects_named(p_names text[])
returns table (name text, kind text, identity text, is_ours boolean)
language sql stable
set search_path = pg_catalog, pg_temp
as $$
  select o.name, i.type, i.identity, o.name not like 'public.%'
    or obj_description(o.oid, o.catalog) is not distinct from 'Groundwell'
  from (
    select format('%s.%s', pronamespace::regnamespace, proname), 'pg_proc'::name, oid from pg_proc
    union all
    select format('%s.%s', relnamespace::regnamespace, relname), 'pg_class', oid from pg_class
  ) o (name, catalog, oid)
  cross join lateral pg_identify_object(o.catalog::text::regclass, o.oid, 0) i
  where o.name in (select unnest(p_names))
  order by i.identity
$$;

revoke all on function groundwell.objects_named from public;
