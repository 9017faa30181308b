-- The part of Supabase Auth that policies and triggers use. Tokens come from `groundwell token`.

do $$
begin
  if to_regrole('supabase_auth_admin') is null then
    create role supabase_auth_admin nologin noinherit;
  end if;
end
$$;

create schema if not exists auth;
grant usage on schema auth to postgres, anon, authenticated, service_role;

create table if not exists auth.users (
  id uuid primary key,
  email varchar(255),
  raw_app_meta_data jsonb,
  raw_user_meta_data jsonb,
  created_at timestamptz default now()
);

-- Added separately, because the homes of the first release lack them.
alter table auth.users
add column if not exists instance_id uuid,
add column if not exists aud varchar(255),
add column if not exists role varchar(255),
add column if not exists encrypted_password varchar(255),
add column if not exists email_confirmed_at timestamptz,
add column if not exists invited_at timestamptz,
add column if not exists confirmation_token varchar(255),
add column if not exists confirmation_sent_at timestamptz,
add column if not exists recovery_token varchar(255),
add column if not exists recovery_sent_at timestamptz,
add column if not exists email_change_token_new varchar(255),
add column if not exists email_change varchar(255),
add column if not exists email_change_sent_at timestamptz,
add column if not exists last_sign_in_at timestamptz,
add column if not exists is_super_admin boolean,
add column if not exists updated_at timestamptz,
add column if not exists phone text,
add column if not exists phone_confirmed_at timestamptz,
add column if not exists phone_change text default '',
add column if not exists phone_change_token varchar(255) default '',
add column if not exists phone_change_sent_at timestamptz,
add column if not exists confirmed_at timestamptz
generated always as (least(email_confirmed_at, phone_confirmed_at)) stored,
add column if not exists email_change_token_current varchar(255) default '',
add column if not exists email_change_confirm_status smallint default 0,
add column if not exists banned_until timestamptz,
add column if not exists reauthentication_token varchar(255) default '',
add column if not exists reauthentication_sent_at timestamptz,
add column if not exists is_sso_user boolean not null default false,
add column if not exists deleted_at timestamptz,
add column if not exists is_anonymous boolean not null default false;

create table if not exists auth.identities (
  id uuid primary key default gen_random_uuid(),
  provider_id text not null,
  user_id uuid not null references auth.users on delete cascade,
  identity_data jsonb not null,
  provider text not null,  -- noqa: RF04
  last_sign_in_at timestamptz,
  created_at timestamptz,
  updated_at timestamptz,
  email text generated always as (lower(identity_data ->> 'email')) stored,
  unique (provider_id, provider)
);

-- On Supabase `postgres` may drop its triggers on these tables. Here that takes ownership.
alter table auth.users owner to postgres;
alter table auth.identities owner to postgres;

-- The setting is '', not null, once a transaction has set it and ended.
create or replace function auth.jwt() returns jsonb
language sql stable
return nullif(current_setting('request.jwt.claims', true), '')::jsonb;

create or replace function auth.uid() returns uuid
language sql stable
return (auth.jwt() ->> 'sub')::uuid;

create or replace function auth.role() returns text
language sql stable
return auth.jwt() ->> 'role';

create or replace function auth.email() returns text
language sql stable
return auth.jwt() ->> 'email';
