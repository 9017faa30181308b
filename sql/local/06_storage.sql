-- Supabase Storage's two tables, with the columns, owner and policies that they have there.

do $$
begin
  if to_regrole('supabase_storage_admin') is null then
    create role supabase_storage_admin nologin noinherit;
  end if;
end
$$;

create schema if not exists storage;

create table if not exists storage.buckets (
  id text primary key,
  name text not null unique,
  public boolean default false,  -- noqa: RF04
  file_size_limit bigint,
  created_at timestamptz default now()
);

create table if not exists storage.objects (
  id uuid primary key default gen_random_uuid(),
  bucket_id text references storage.buckets,
  name text,
  owner_id text,
  metadata jsonb,
  created_at timestamptz default now(),
  updated_at timestamptz default now()
);

-- These columns are added separately, so that a database made by an earlier release gets them too.
alter table storage.buckets
add column if not exists owner uuid,  -- noqa: RF04
add column if not exists owner_id text,
add column if not exists updated_at timestamptz default now(),
add column if not exists avif_autodetection boolean default false,
add column if not exists allowed_mime_types text[],
add column if not exists versioning_status text not null default 'DISABLED';

alter table storage.objects
add column if not exists owner uuid,  -- noqa: RF04
add column if not exists last_accessed_at timestamptz default now(),
add column if not exists path_tokens text[] generated always as (string_to_array(name, '/')) stored,
add column if not exists version text,  -- noqa: RF04
add column if not exists user_metadata jsonb,
add column if not exists archived_at timestamptz,
add column if not exists is_delete_marker boolean not null default false,
add column if not exists is_versioned boolean not null default false;

-- Holds the objects' bytes, which real Supabase keeps in S3. The gateway reads them through
-- storage.objects, so that its policies apply.
create table if not exists storage.object_bytes (
  id uuid primary key references storage.objects on update cascade on delete cascade,
  content bytea not null
);

-- Move the bytes from where earlier releases kept them: in storage.objects, or in a table by path.
do $$
begin
  if exists (
    select from pg_attribute where attrelid = 'storage.objects'::regclass and attname = 'content'
  ) then
    insert into storage.object_bytes
    select id, content from storage.objects where (bucket_id, name) is not null;
    alter table storage.objects drop column content;
  elsif to_regclass('storage.object_contents') is not null then
    insert into storage.object_bytes
    select id, content from storage.objects join storage.object_contents using (bucket_id, name);
    drop table storage.object_contents;
  end if;
end
$$;

-- A path has one current row, and may have any number of archived ones.
alter table storage.objects drop constraint if exists objects_bucket_id_name_key;
create unique index if not exists objects_current_version
on storage.objects (bucket_id, name) where archived_at is null;

-- The current request's operation, such as storage.object.upload, for use in policies.
create or replace function storage.operation() returns text
language sql stable
return current_setting('storage.operation', true);

-- Whether the current operation is one of these, each with or without the prefix `storage.`.
create or replace function storage.allow_any_operation(expected_operations text[]) returns boolean
language sql stable
return exists (
  select from unnest(expected_operations) as expected
  where expected <> '' and storage.operation() in (expected, 'storage.' || expected)
);

create or replace function storage.allow_only_operation(expected_operation text) returns boolean
language sql stable
return storage.allow_any_operation(array[expected_operation]);

create or replace function storage.foldername(name text) returns text[]
language sql immutable
return trim_array(string_to_array(name, '/'), 1);

create or replace function storage.filename(name text) returns text
language sql immutable
return split_part(name, '/', -1);

create or replace function storage.extension(name text) returns text
language sql immutable
return split_part(storage.filename(name), '.', -1);

alter table storage.buckets enable row level security;
alter table storage.objects enable row level security;
alter table storage.buckets owner to supabase_storage_admin;
alter table storage.objects owner to supabase_storage_admin;
grant usage on schema storage
to postgres, anon, authenticated, service_role, supabase_storage_admin;
grant all on storage.buckets, storage.objects, storage.object_bytes
to postgres, anon, authenticated, service_role;

-- Gives `postgres` the Storage owner's role for the length of one policy or trigger command.
-- PostgreSQL allows those only to a table's owner; on Supabase, supautils makes this exception.
create or replace function storage.lend_ownership() returns event_trigger
language plpgsql security definer set search_path = ''
as $$
begin
  if tg_event = 'ddl_command_start' then
    grant supabase_storage_admin to postgres;
  else
    revoke supabase_storage_admin from postgres;
  end if;
end
$$;

do $$
begin
  if not exists (select from pg_event_trigger where evtname = 'lend_storage_ownership') then
    create event trigger lend_storage_ownership on ddl_command_start
    when tag in ('CREATE POLICY', 'ALTER POLICY', 'DROP POLICY', 'DROP TRIGGER')
    execute function storage.lend_ownership();
    create event trigger return_storage_ownership on ddl_command_end
    when tag in ('CREATE POLICY', 'ALTER POLICY', 'DROP POLICY', 'DROP TRIGGER')
    execute function storage.lend_ownership();
  end if;
end
$$;
