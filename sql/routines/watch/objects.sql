-- With storage_bucket, a row's content is the path of a Storage object. The watch's trigger
-- function also runs on storage.objects, so that the row is read again when its object changes.

create or replace function groundwell.names_objects(p_watch groundwell.watches)
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return p_watch.storage_bucket is not null
    and groundwell.table_name(p_watch.source) <> 'storage.objects';
end;
$$;

-- The keys of the watched rows that name one of these paths. A row's scope is a folder at the start
-- of its path, so the query reads only those scopes, through the scope column's index.
create or replace function groundwell.keys_of_objects(p_watch groundwell.watches, p_paths text[])
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set lock_timeout = '300ms'
as $$
declare
  v_by_scope groundwell.watches := p_watch;
  v_keys text[];
begin
  v_by_scope.key_columns := array[p_watch.scope_column];
  execute format('select array_agg(%s) from %s t where %s = any($1) and %s and %s',
    groundwell.key_sql(p_watch), p_watch.source, groundwell.content_sql(p_watch),
    groundwell.key_match_sql(v_by_scope, '$2'), groundwell.indexed_sql(p_watch))
  into v_keys using p_paths, array(
    select array_to_string(parts[:depth], '/')
    from unnest(p_paths) path, string_to_array(path, '/') parts,
      generate_series(1, cardinality(parts) - 1) depth);
  return v_keys;
end;
$$;

-- Logs the rows that name an object which was added, replaced, moved or removed, and returns
-- whether it logged any. The object comes as JSON, since Storage's columns differ between projects.
create or replace function groundwell.log_object_change(
  p_watch_id integer, p_old jsonb, p_new jsonb
)
returns boolean
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_watch groundwell.watches := (select w from groundwell.watches w where id = p_watch_id);
  v_paths text[] := array(
    select object ->> 'name' from unnest(array[p_old, p_new]) object
    where object ->> 'bucket_id' = v_watch.storage_bucket);
  v_keys text[];
begin
  if v_paths = '{}' or not exists (
    select from unnest('{bucket_id,name,version,archived_at,is_delete_marker}'::text[]) field
    where p_old -> field is distinct from p_new -> field)
  then
    return false;
  end if;
  begin
    v_keys := groundwell.keys_of_objects(v_watch, v_paths);
  exception when others then
    -- The table is locked or has changed, so log every known row instead. The upload must not fail,
    -- and a later comparison could not detect a changed object.
    perform groundwell.log_known_keys(p_watch_id);
    return true;
  end;
  insert into groundwell.changes (watch_id, source_keys)
  select p_watch_id, v_keys where v_keys is not null;
  return found;
end;
$$;

-- The SQL that starts the trigger function of a watch with storage_bucket. It handles the calls
-- that come from storage.objects.
create or replace function groundwell.object_trigger_sql(p_watch groundwell.watches)
returns text
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select format($body$
  if tg_nargs > 0 then
    if groundwell.log_object_change(%s, to_jsonb(old), to_jsonb(new)) then
      if %s then
        perform groundwell.wake_for_write(%L);
      end if;
    end if;
    return null;
  end if;$body$, p_watch.id, groundwell.wake_is_due_sql(p_watch.collection), p_watch.collection)
  where groundwell.names_objects(p_watch)
$$;
