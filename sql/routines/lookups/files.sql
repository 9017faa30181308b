-- The caller's files in a folder, or those that match a glob.

create or replace function groundwell.files(p_access groundwell.access, p_path text)
returns json
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
set jit = off
as $$
declare
  v_folder text := ltrim(groundwell.plain_path(rtrim(coalesce(p_path, '.'), '/') || '/'), '/');
  v_files json;
begin
  perform groundwell.check_filters(jsonb_build_object('path', p_path));
  -- Try the path as a folder first, because as a glob `src` would match deeper folders of that name
  -- too.
  select json_agg(json_build_array(path, state)) into v_files
  from groundwell.visible_documents(p_access)
  where starts_with(groundwell.plain_path(path), v_folder);
  if v_files is null then
    select json_agg(json_build_array(path, state)) into v_files
    from groundwell.visible_documents(p_access), groundwell.glob_pattern(p_path) pattern
    where path ~ pattern;
  end if;
  return json_build_object(
    'freshness', groundwell.freshness(p_access), 'files', coalesce(v_files, '[]'));
end;
$$;

create or replace function public.groundwell_files(p_collection text, p_scope text, p_path text)
returns json
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.files(groundwell.access_to(p_collection, p_scope, true), p_path);
end;

select groundwell.grant_to_readers(array['groundwell.files', 'public.groundwell_files']);
