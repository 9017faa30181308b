-- Wake-ups tell a worker to look at the queue. They carry no work, so losing one loses nothing.

-- Replaces the signing secret by deleting and creating it, because vault.update_secret fails on a
-- secret that it cannot decrypt.
create or replace function groundwell.set_signing_secret(p_secret text)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  delete from vault.secrets where name = 'groundwell_signing_secret';
  perform vault.create_secret(p_secret, 'groundwell_signing_secret');
end;
$$;

-- The secret that wake-ups are signed with. Null if there is none, or if Vault cannot decrypt it,
-- as after a restore into another project.
create or replace function groundwell.signing_secret()
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select decrypted_secret from vault.decrypted_secrets where name = 'groundwell_signing_secret');
exception when data_exception then
  return null;
end;
$$;

create or replace function groundwell.set_worker_url(p_collection text, p_url text)
returns void
language sql volatile
set search_path = public, extensions, pg_temp
as $$
  update groundwell.collections set worker_url = p_url
  where name = (groundwell.collection_named(p_collection)).name
$$;

create or replace function groundwell.is_polled(p_collection text)
returns boolean
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select exists (
    select from groundwell.polls
    where collection = p_collection and polled_at > now() - interval '70 seconds')
$$;

-- Queues a wake-up in pg_net and returns its id, or null if no worker is configured. It carries a
-- short-lived signature and never a key, because any role can read pg_net's queue.
create or replace function groundwell.send_wake_up(p_collection text)
returns bigint
language plpgsql volatile
set search_path = public, extensions, pg_temp
set lock_timeout = '50ms'
as $$
declare
  v_url text := (groundwell.collection_named(p_collection)).worker_url;
  v_secret text := groundwell.signing_secret();
  v_body jsonb := jsonb_build_object(
    'collection', p_collection, 'issuedAt', floor(extract(epoch from clock_timestamp()))::bigint);
begin
  if v_url is null or v_secret is null then
    return null;
  end if;
  return net.http_post(
    url => v_url,
    body => v_body,
    headers => jsonb_build_object(
      'Content-Type', 'application/json',
      'X-Groundwell-Signature', encode(hmac(v_body::text, v_secret, 'sha256'), 'hex')),
    -- Time out quickly, because pg_net finishes one batch before it sends the next. The indexer
    -- keeps running after this request times out.
    timeout_milliseconds => 2000);
end;
$$;

-- Sends a wake-up, and only logs any error, since the caller may be the app's write. The sweep
-- repeats a lost wake-up.
create or replace function groundwell.wake(p_collection text)
returns bigint
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  return groundwell.send_wake_up(p_collection);
exception when others then
  raise log 'groundwell: the wake-up failed, so the work waits for the sweep: %', sqlerrm;
  return null;
end;
$$;

-- SQL for whether a write should send a wake-up, to be inlined in triggers for speed. It allows one
-- in 500 ms, since workers keep polling for longer than that, and one in a transaction, since
-- pg_net sends nothing before the commit.
create or replace function groundwell.wake_is_due_sql(p_collection text)
returns text
language sql immutable
set search_path = public, extensions, pg_temp
as $$
  select format(
    $sql$current_setting(%L, true) is distinct from 'on' and abs(
      date_part('epoch', clock_timestamp()) * 1000 - coalesce(pg_sequence_last_value(%L), 0)
    ) >= 500$sql$,
    'groundwell.woke_' || p_collection, format('groundwell.%I', p_collection || '_wake_clock'))
$$;

create or replace function groundwell.wake_for_write(p_collection text)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  perform setval(format('groundwell.%I', p_collection || '_wake_clock'),
    (extract(epoch from clock_timestamp()) * 1000)::bigint);
  perform set_config('groundwell.woke_' || p_collection, 'on', true);
  perform groundwell.wake(p_collection);
end;
$$;

create or replace function public.groundwell_wake(p_collection text)
returns void
language sql volatile security definer
set search_path = public, extensions, pg_temp
as $$
  select groundwell.require_service_role();
  select groundwell.wake((groundwell.collection_named(p_collection)).name);
$$;

select groundwell.grant_to_workers(array['public.groundwell_wake']);
