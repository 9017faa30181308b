-- The RPC with which an indexer queues one row again.

-- Queues one row again. False if no watched table has it in that scope.
create or replace function public.groundwell_requeue(
  p_collection text, p_scope text, p_source_key text
)
returns boolean
language plpgsql volatile security definer
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.require_service_role();
  insert into groundwell.changes (watch_id, source_keys, scope_key)
  select s.watch_id, s.source_keys, null
  from groundwell.select_rows(groundwell.listing_probes(
    groundwell.searched_tables(p_collection, current_user, p_scope, null), false,
    array[p_source_key])) s
  where s.source_keys is not null;
  return found;
end;
$$;

select groundwell.grant_to_workers(array['public.groundwell_requeue']);
