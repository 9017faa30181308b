-- Reading a watched table. All of it is dynamic SQL: a view would block the app's ALTER TABLE.

create or replace function groundwell.table_name(p_source regclass)
returns text
language sql stable
set search_path = public, extensions, pg_temp
as $$ select (pg_identify_object('pg_class'::regclass, p_source, 0)).identity $$;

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

create or replace function groundwell.watched_columns(p_watch groundwell.watches)
returns name[]
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return array_remove(array[
    p_watch.id_column, p_watch.scope_column, p_watch.content_column,
    p_watch.title_column, p_watch.date_column, p_watch.source_type_column,
    p_watch.version_column], null);
end;
$$;

-- SQL for a column of the row `t`, or for null when the watch has no such column.
create or replace function groundwell.column_sql(p_column name)
returns text
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select coalesce('t.' || quote_ident(p_column), 'null') $$;

-- SQL for the key of the row `t`, as text.
create or replace function groundwell.key_sql(p_watch groundwell.watches)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return format('t.%I::text', p_watch.id_column);
end;
$$;

-- SQL for whether the key of the row `t` is in an array of texts. The key column may have changed
-- its type since they were indexed.
create or replace function groundwell.key_match_sql(p_watch groundwell.watches, p_keys_sql text)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return format(
    't.%1$I = any(array(select k::%2$s from unnest(%3$s) k where pg_input_is_valid(k, %2$L)))',
    p_watch.id_column, groundwell.column_type(p_watch.source, p_watch.id_column), p_keys_sql);
end;
$$;

-- SQL for whether the row `t` belongs in the index.
create or replace function groundwell.indexed_sql(p_watch groundwell.watches)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return format('t.%I is not null and t.%I is not null', p_watch.id_column, p_watch.scope_column);
end;
$$;

-- SQL for the date of the row `t`. A date column can hold years that no timestamp can.
create or replace function groundwell.date_sql(p_watch groundwell.watches)
returns text
language sql immutable
set search_path = public, extensions, pg_temp
as $$
  select format(
    'case when %1$s between ''0001-01-02'' and ''9999-12-30'' then %1$s::timestamptz end',
    groundwell.column_sql(p_watch.date_column))
$$;

-- Keys and scopes go into index entries, which hold about 2,700 bytes.
create or replace function groundwell.is_too_long(p_key text)
returns boolean
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select octet_length(p_key) > 2000 $$;

-- SQL for a hash of everything that is watched in the row `t`.
create or replace function groundwell.fingerprint_sql(p_watch groundwell.watches)
returns text
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select format(
    'md5(row(%s, md5(%s%s), %s, %s, extract(epoch from %s)%s)::text)::uuid',
    groundwell.column_sql(p_watch.scope_column),
    groundwell.column_sql(p_watch.content_column),
    case groundwell.column_type(p_watch.source, p_watch.content_column)
      when 'bytea'::regtype then '' else '::text' end,
    groundwell.column_sql(p_watch.title_column),
    groundwell.column_sql(p_watch.source_type_column),
    groundwell.date_sql(p_watch),
    ', to_jsonb(t.' || quote_ident(p_watch.version_column) || ')')
$$;

-- SQL for the row with the key $1, as a worker needs it. Content over $2 bytes stays behind.
create or replace function groundwell.row_sql(p_watch groundwell.watches)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_key_type regtype := groundwell.column_type(p_watch.source, p_watch.id_column);
  v_kind text := case groundwell.column_type(p_watch.source, p_watch.content_column)
    when 'bytea'::regtype then 'bytes'
    when 'jsonb'::regtype then 'json'
    when 'json'::regtype then 'json'
    else 'text' end;
  v_content text := groundwell.column_sql(p_watch.content_column)
    || case v_kind when 'bytes' then '' else '::text' end;
begin
  return format($query$
    select jsonb_build_object(
      'scope', t.%1$I::text,
      'title', left(coalesce(%2$s::text, $1), 2000),
      'source_type', coalesce(%3$s::text, %11$L),
      'date', %4$s,
      'fingerprint', %5$s,
      'row_version', t.xmin::text::bigint,
      'size', coalesce(octet_length(%6$s), 0),
      'kind', %12$L::text,
      'bucket', %13$L::text,
      'content', case when octet_length(%6$s) <= $2 then %7$s end)
    from %8$s t where t.%9$I = $1::%10$s and t.%1$I is not null limit 2
    $query$,
    p_watch.scope_column, groundwell.column_sql(p_watch.title_column),
    groundwell.column_sql(p_watch.source_type_column), groundwell.date_sql(p_watch),
    groundwell.fingerprint_sql(p_watch), v_content,
    case v_kind when 'bytes' then format('encode(%s, ''base64'')', v_content) else v_content end,
    p_watch.source, p_watch.id_column, v_key_type,
    p_watch.source_type, v_kind, p_watch.storage_bucket);
end;
$$;

-- Runs row_sql's query: null if the row is gone or has no scope. The lock timeout is below
-- deadlock_timeout, so the app's DDL always wins.
create or replace function groundwell.read_row(p_row_sql text, p_key text, p_size_limit bigint)
returns jsonb
language plpgsql volatile
set search_path = public, extensions, pg_temp
set row_security = off
set lock_timeout = '300ms'
set timezone = 'UTC'
as $$
declare
  v_row jsonb;
  v_count bigint;
begin
  execute p_row_sql into v_row using p_key, p_size_limit;
  get diagnostics v_count = row_count;
  if v_count > 1 then
    -- Access is checked by key, so the owner of either row would get the text of the one indexed.
    raise exception 'another row has the same key; give each row its own';
  elsif groundwell.is_too_long(v_row ->> 'scope') then
    raise exception 'its scope is over 2,000 bytes long';
  end if;
  return v_row;
exception when invalid_text_representation or numeric_value_out_of_range then
  -- The key column changed its type, so no row has this key any more.
  return null;
end;
$$;
