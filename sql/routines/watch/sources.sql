-- Pieces of SQL for a row `t` of a watched table. Every query on such a table is built from them
-- when it is needed, because a view would block the app's ALTER TABLE. They name nothing of
-- Groundwell's, so any caller can run them.

create or replace function groundwell.table_name(p_source regclass)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (pg_identify_object('pg_class'::regclass, p_source, 0)).identity;
end;
$$;

-- A column's type, seen through a domain; null if there is no such column.
create or replace function groundwell.column_type(p_source regclass, p_column name)
returns regtype
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select coalesce(nullif(t.typbasetype, 0), t.oid)
    from pg_attribute a join pg_type t on t.oid = a.atttypid
    where a.attrelid = p_source and a.attname = p_column and a.attnum > 0);
end;
$$;

-- Whether the watch is on storage.objects, and that table can hold an object's old versions and
-- delete markers. Supabase may add those columns at any time. The watch's shape then changes, so
-- the sweep compares it and writes its trigger again.
create or replace function groundwell.has_object_versions(p_watch groundwell.watches)
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return groundwell.table_name(p_watch.source) = 'storage.objects'
    and groundwell.column_type(p_watch.source, 'archived_at') is not null;
end;
$$;

create or replace function groundwell.watched_columns(p_watch groundwell.watches)
returns name[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return array_remove(
    p_watch.key_columns || p_watch.scope_column || p_watch.content_columns || array[
      p_watch.title_column, p_watch.date_column, p_watch.source_type_column,
      p_watch.version_column, p_watch.thread_column, p_watch.author_column,
      case when p_watch.is_bucket then 'bucket_id'::name end
    ] || p_watch.condition_columns || case
      when p_watch.storage_bucket is not null and groundwell.has_object_versions(p_watch)
      then '{archived_at,is_delete_marker}'::name[] end, null);
end;
$$;

-- SQL for a column, or for null when the watch has no such column. The name is always quoted,
-- because PL/pgSQL reserves words that SQL does not, such as `begin`.
create or replace function groundwell.column_sql(p_column name, p_row text default 't')
returns text
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return coalesce(p_row || '."' || replace(p_column, '"', '""') || '"', 'null');
end;
$$;

-- SQL for the row's key as text. A composite key is a JSON array, such as [7,"en"]. It is null if
-- any part is, and the same in every time zone.
create or replace function groundwell.key_sql(p_watch groundwell.watches, p_row text default 't')
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if cardinality(p_watch.key_columns) = 1 then
    return groundwell.column_sql(p_watch.key_columns[1], p_row) || '::text';
  end if;
  return (
    select format('(''['' || %s || '']'')', string_agg(format(
      case groundwell.column_type(p_watch.source, part) when 'timestamptz'::regtype
        then $utc$regexp_replace(to_json(%s at time zone 'UTC')::text, '([0-9])"', E'\\1Z"')$utc$
        else 'to_json(%s)::text' end,
      groundwell.column_sql(part, p_row)), ' || '','' || ' order by place))
    from unnest(p_watch.key_columns) with ordinality k (part, place));
end;
$$;

-- SQL for whether the row's key is in an array of texts, in a form that uses the key's index. A
-- text that the key's type cannot hold matches nothing: the type may have changed since indexing.
create or replace function groundwell.key_match_sql(p_watch groundwell.watches, p_keys_sql text)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if cardinality(p_watch.key_columns) = 1 then
    return format(
      '%1$s = any(array(
        select (k collate "default")::%2$s from unnest(%3$s) k where pg_input_is_valid(k, %2$L)))',
      groundwell.column_sql(p_watch.key_columns[1]),
      groundwell.column_type(p_watch.source, p_watch.key_columns[1]), p_keys_sql);
  end if;
  -- `offset 0` keeps the casts out of the join. Inside it, row security would prevent the use of
  -- the index.
  return (
    select format(
      '(%s) in (
        select %s from (
          select k::jsonb from unnest(%s) k where pg_input_is_valid(k, ''jsonb'') offset 0
        ) parsed (parts) where %s offset 0)',
      string_agg(groundwell.column_sql(part), ', ' order by place),
      string_agg(format('(parts ->> %s)::%s', place - 1, part_type), ', ' order by place),
      p_keys_sql,
      string_agg(format('pg_input_is_valid(parts ->> %s, %L)', place - 1, part_type), ' and '))
    from unnest(p_watch.key_columns) with ordinality k (part, place),
      groundwell.column_type(p_watch.source, part) part_type);
end;
$$;

-- SQL for the row's scope, in the scope column's own type. Unscoped rows share the scope ''.
create or replace function groundwell.scope_sql(p_watch groundwell.watches, p_row text default 't')
returns text
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return case
    when p_watch.scope_column is null then $none$''::text$none$
    when p_watch.scope_folder is null then groundwell.column_sql(p_watch.scope_column, p_row)
    else format($folder$nullif(split_part(substring(%s from '^.*/'), '/', %s), '')$folder$,
      groundwell.column_sql(p_watch.scope_column, p_row), p_watch.scope_folder) end;
end;
$$;

-- SQL for whether the row belongs in the index.
create or replace function groundwell.indexed_sql(p_watch groundwell.watches)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_column name;
  -- A row without a scope is indexed under '', as in a table with no scope column. A Storage object
  -- is not, because its path must lie in a scope.
  v_sql text := case when p_watch.storage_bucket is null then 'true'
    else groundwell.scope_sql(p_watch) || ' is not null' end;
begin
  foreach v_column in array p_watch.key_columns loop
    v_sql := v_sql || ' and ' || groundwell.column_sql(v_column) || ' is not null';
  end loop;
  -- Index only an object's current version, since a download by path always returns that one.
  if p_watch.storage_bucket is not null and groundwell.has_object_versions(p_watch) then
    v_sql := v_sql || ' and t.archived_at is null and not t.is_delete_marker';
  end if;
  return concat_ws(' and ', v_sql, '(' || p_watch.condition_sql || ')',
    -- Skip the empty placeholder object with which the Supabase dashboard creates a folder.
    case when p_watch.is_bucket then format(
      't.bucket_id = %L and split_part(t.name, ''/'', -1) <> ''.emptyFolderPlaceholder''',
      p_watch.storage_bucket) end);
end;
$$;

-- SQL for the row's date, or null outside the years 1 to 9999, which a date column can exceed.
create or replace function groundwell.date_sql(p_watch groundwell.watches)
returns text
language sql immutable
set search_path = public, extensions, pg_temp
as $$
  select format(
    'case when %1$s between ''0001-01-02'' and ''9999-12-30'' then %1$s::timestamptz end',
    groundwell.column_sql(p_watch.date_column))
$$;

-- What content_sql gives: one column's 'text', 'json' or 'bytes', or else a 'record', which is a
-- JSON object with the text of each content column.
create or replace function groundwell.content_kind(p_watch groundwell.watches)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select case
      when cardinality(p_watch.content_columns) > 1 then 'record'
      when oid = 'bytea'::regtype then 'bytes'
      when oid in ('json'::regtype, 'jsonb'::regtype) then 'json'
      when typcategory = 'S' then 'text'
      else 'record' end
    from pg_type where oid = groundwell.column_type(p_watch.source, p_watch.content_columns[1]));
end;
$$;

create or replace function groundwell.content_sql(p_watch groundwell.watches)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return case groundwell.content_kind(p_watch)
    when 'record' then (
      select format('json_object(%L, array[%s])::text', p_watch.content_columns, string_agg(
        format('to_json(%s) #>> ''{}''', groundwell.column_sql(field)), ', ' order by place))
      from unnest(p_watch.content_columns) with ordinality c (field, place))
    when 'bytes' then groundwell.column_sql(p_watch.content_columns[1])
    else groundwell.column_sql(p_watch.content_columns[1]) || '::text' end;
end;
$$;

-- SQL for a hash of everything that is indexed from the row. Run it in the time zone UTC. Stored
-- hashes must stay valid, so a new option may change it only for watches that use that option.
create or replace function groundwell.fingerprint_sql(p_watch groundwell.watches)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return format(
    'md5(row(%s, md5(%s), %s, %s, extract(epoch from %s)%s)::text)::uuid',
    groundwell.column_sql(p_watch.scope_column), groundwell.content_sql(p_watch),
    groundwell.column_sql(p_watch.title_column), groundwell.column_sql(p_watch.source_type_column),
    groundwell.date_sql(p_watch),
    (select string_agg(format(', to_jsonb(%s)', groundwell.column_sql(optional)), '')
      from unnest(array[p_watch.version_column, p_watch.thread_column, p_watch.author_column])
        optional
      where optional is not null));
end;
$$;

-- Whether a key or scope is too long to store. It goes into a B-tree entry, which holds about 2,700
-- bytes.
create or replace function groundwell.is_too_long(p_key text)
returns boolean
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select octet_length(p_key) > 2000 $$;
