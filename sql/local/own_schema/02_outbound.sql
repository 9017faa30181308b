-- The other ways in which an app calls out from SQL. None of them sends anything.

-- Supabase's Database Webhooks.
create schema if not exists supabase_functions;
grant usage on schema supabase_functions to postgres, anon, authenticated, service_role;

create or replace function supabase_functions.http_request() returns trigger
language plpgsql
as $$ begin return new; end $$;

create or replace function net.http_get(
  url text,
  params jsonb default '{}',
  headers jsonb default '{}',
  timeout_milliseconds integer default 5000
) returns bigint
language sql volatile
return nextval('net.http_request_queue_id_seq');

create or replace function net.http_delete(
  url text,
  params jsonb default '{}',
  headers jsonb default '{}',
  timeout_milliseconds integer default 5000,
  body jsonb default null
) returns bigint
language sql volatile
return nextval('net.http_request_queue_id_seq');

-- The `http` extension. Every request gets a 503, so a trigger that makes one does not fail.
do $$
declare
  v_signature text;
begin
  if to_regtype('extensions.http_response') is not null then
    return;
  end if;
  create type extensions.http_header as (field varchar, value varchar);
  create type extensions.http_request as (
    method text, uri varchar, headers extensions.http_header[], content_type varchar,
    content varchar);
  create type extensions.http_response as (
    status integer, content_type varchar, headers extensions.http_header[], content varchar);
  create function extensions.http_header(field varchar, value varchar)
  returns extensions.http_header
  language sql immutable
  return row(field, value)::extensions.http_header;

  foreach v_signature in array array[
    'http(request extensions.http_request)',
    'http_get(uri varchar, data jsonb default null)',
    'http_head(uri varchar)',
    'http_post(uri varchar, data jsonb)',
    'http_post(uri varchar, content varchar, content_type varchar)',
    'http_put(uri varchar, content varchar, content_type varchar)',
    'http_patch(uri varchar, content varchar, content_type varchar)',
    'http_delete(uri varchar, content varchar default null, content_type varchar default null)'
  ] loop
    execute format(
      'create function extensions.%s returns extensions.http_response language sql
      return row(503, %L, null, %L)::extensions.http_response',
      v_signature, 'application/json', '{"error": "The embedded stack sends no request."}');
  end loop;
end
$$;
