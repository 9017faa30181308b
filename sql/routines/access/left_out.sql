-- Lists the files that a mirror of a folder did not store. Only the service role sees them, because
-- they have no row whose policy could say who else may.

create or replace function groundwell.left_out_of(p_access groundwell.access)
returns setof groundwell.left_out_files
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  select f.* from groundwell.scopes s join groundwell.left_out_files f using (collection, scope_key)
  where s.id = any(p_access.scope_ids) and groundwell.caller_is_service_role();
end;
$$;

-- Why p_path was left out: the entry for that file, or else for the nearest folder that holds it.
create or replace function groundwell.why_left_out(p_access groundwell.access, p_path text)
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select jsonb_build_object('path', path, 'reason', reason) from groundwell.left_out_of(p_access)
    where starts_with(p_path || '/', rtrim(path, '/') || '/')
    order by length(path) desc limit 1);
end;
$$;
