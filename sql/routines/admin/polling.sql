-- For `groundwell serve`, which asks for work instead of being woken.

create or replace function groundwell.has_unclaimed_topics()
returns boolean
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select exists (select from groundwell.scopes where collection = 'knowledge') and exists (
    select from groundwell.unembedded_topics() t
    left join groundwell.topic_vectors v using (model_id, query_hash)
    where coalesce(v.leased_until < now(), true))
$$;

-- Returns {collection: max_workers} for those of the collections that could use another worker.
-- While there is no work, it writes one row for each collection every 10 seconds.
create or replace function public.groundwell_poll(p_collections text[])
returns jsonb
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
set statement_timeout = '60s'
set jit = off
as $$
begin
  perform groundwell.require_service_role();
  if exists (select from groundwell.changes) then
    perform groundwell.drain_changes();
  end if;
  insert into groundwell.polls (collection, polled_at)
  select c.name, now() from groundwell.collections c
  where c.name = any(p_collections) and not exists (
    select from groundwell.polls p
    where p.collection = c.name and p.polled_at > now() - interval '10 seconds')
  order by c.name
  on conflict (collection) do update set polled_at = excluded.polled_at;
  return (
    select coalesce(jsonb_object_agg(name, max_workers), '{}') from groundwell.collections
    where name = any(p_collections) and (
      groundwell.missing_workers(name, p_left_to_others => 0) > 0
      or name = 'knowledge' and groundwell.has_unclaimed_topics()));
end;
$$;

-- Only the database's owner can replace a model, with set_model.
create or replace function public.groundwell_set_first_model(p_collection text, p_spec text)
returns void
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
set statement_timeout = '60s'
as $$
begin
  perform groundwell.require_service_role();
  perform groundwell.lock_models(p_collection, p_exclusive => true);
  if (groundwell.collection_named(p_collection)).model_id is null then
    perform groundwell.set_model(p_collection, p_spec);
  end if;
end;
$$;

select groundwell.grant_to_workers(array[
  'public.groundwell_poll', 'public.groundwell_set_first_model'
]);
