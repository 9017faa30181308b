-- Supabase Storage's two tables, which policies on storage.objects govern as they do there.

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
  updated_at timestamptz default now(),
  -- Here only: Supabase keeps the bytes in S3.
  content bytea not null default '',
  unique (bucket_id, name)
);

create or replace function storage.foldername(name text) returns text[]
language sql immutable
return trim_array(string_to_array(name, '/'), 1);

alter table storage.buckets enable row level security;
alter table storage.objects enable row level security;
-- So that the owner can create policies.
alter table storage.buckets owner to postgres;
alter table storage.objects owner to postgres;
grant usage on schema storage to postgres, anon, authenticated, service_role;
grant all on storage.buckets, storage.objects to anon, authenticated, service_role;
