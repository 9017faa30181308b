-- Stands in for pg_net. As there, a request leaves only after commit, waits in an unlogged table
-- that anyone may read or write, and is never retried. local/net.py sends it.

create schema if not exists net;

create unlogged table if not exists net.http_request_queue (
  id bigserial,
  method text not null,  -- noqa: RF04
  url text not null,
  headers jsonb,
  body bytea,
  timeout_milliseconds integer not null
);

create unlogged table if not exists net._http_response (
  id bigint,
  status_code integer,
  content_type text,
  headers jsonb,
  content text,
  timed_out boolean,
  error_msg text,
  created timestamptz not null default now()
);
create index if not exists http_response_created on net._http_response (created);

grant usage on schema net to public;
grant all on all tables in schema net to public;
grant all on all sequences in schema net to public;

create or replace function net._urlencode_string(string text) returns text
language sql immutable
return regexp_replace(encode(convert_to(string, 'UTF8'), 'hex'), '..', '%\&', 'g');

create or replace function net.http_post(
  url text,
  body jsonb default '{}',
  params jsonb default '{}',
  headers jsonb default '{"Content-Type": "application/json"}',
  timeout_milliseconds integer default 5000
) returns bigint
language plpgsql volatile
as $$
declare
  content_type text := (
    select value from jsonb_each_text(headers) where lower(key) = 'content-type' limit 1
  );
  query text := (
    select string_agg(net._urlencode_string(key) || '=' || net._urlencode_string(value), '&')
    from jsonb_each_text(params)
  );
  request_id bigint;
begin
  if content_type is null then
    headers := coalesce(headers, '{}') || '{"Content-Type": "application/json"}';
  elsif content_type <> 'application/json' then
    raise exception 'Content-Type header must be "application/json"';
  end if;
  if query is not null then
    url := url || case when url like '%?%' then '&' else '?' end || query;
  end if;

  insert into net.http_request_queue (method, url, headers, body, timeout_milliseconds)
  values ('POST', url, headers, convert_to(body::text, 'UTF8'), timeout_milliseconds)
  returning id into request_id;
  notify net_requests;
  return request_id;
end
$$;
