-- Checks the arguments of groundwell.watch, and writes a stored watch as a call again.

create or replace function groundwell.check_table(p_source regclass)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if not exists (
    select from pg_class c
    where c.oid = p_source and c.relpersistence <> 't' and (c.relkind = 'p'
      or c.relkind = 'r' and not exists (select from pg_inherits where inhparent = c.oid))
  ) then
    perform groundwell.refuse(
      format('%s is not an ordinary or partitioned table.', p_source),
      'Watch the table that holds the rows, not a view or an inheritance parent.');
  end if;
end;
$$;

create or replace function groundwell.check_column(
  p_source regclass, p_argument text, p_column name, p_types regtype[] default null
)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_type regtype := groundwell.column_type(p_source, p_column);
begin
  if p_column is not null and v_type is null then
    perform groundwell.refuse(
      format('%s: table %s has no column %I.', p_argument, p_source, p_column),
      (select 'Its columns are ' || string_agg(quote_ident(attname), ', ' order by attnum) || '.'
        from pg_attribute where attrelid = p_source and attnum > 0 and not attisdropped));
  elsif (
    select case typtype when 'e' then 'anyenum' else v_type end from pg_type where oid = v_type
  ) <> all(p_types) then
    perform groundwell.refuse(
      format('%s: column %I has type %s.', p_argument, p_column, v_type),
      format('Choose a column of one of these types: %s.', array_to_string(p_types, ', ')));
  end if;
end;
$$;

-- The key columns of a watch: p_chosen if it is given, or else the primary key.
create or replace function groundwell.choose_key(p_source regclass, p_chosen name)
returns name[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_chosen name[] := case when p_chosen is not null then array[p_chosen] end;
  v_columns name[] := groundwell.unique_key(p_source, v_chosen);
begin
  perform groundwell.check_column(p_source, 'id_column', p_chosen);
  if v_columns is not null then
    return v_columns;
  end if;
  -- Accept any column of a partitioned table, which can have no unique index without its partition
  -- key. Rows that turn out to share a key are left out of searches.
  if p_chosen is not null and (select relkind = 'p' from pg_class where oid = p_source) then
    return v_chosen;
  end if;
  perform groundwell.refuse(
    case
      when p_chosen is null then format('Table %s has no primary key.', p_source)
      else format('id_column: %I is not both unique and not null.', p_chosen)
    end,
    'Pass id_column: one uuid, integer or text column that is unique and not null.');
end;
$$;

create or replace function groundwell.choose_content(
  p_source regclass, p_column name, p_columns text[]
)
returns name[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if (p_column is null) = (coalesce(cardinality(p_columns), 0) = 0) then
    perform groundwell.refuse('Give either content_column or content_columns.',
      'Name the columns to search, such as content_columns => ''{name,notes}''.');
  elsif p_column is not null then
    perform groundwell.check_column(
      p_source, 'content_column', p_column, '{text,varchar,jsonb,json,bytea}');
    return array[p_column];
  elsif (select count(distinct c) from unnest(p_columns) c) < cardinality(p_columns) then
    perform groundwell.refuse(
      'content_columns has a null or a repeated name.', 'Name each column once.');
  end if;
  return array(select unnest(p_columns));
end;
$$;

create or replace function groundwell.check_language(p_language text)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_languages text[] := array(
    select left(d.dictname, -length('_stem'))
    from pg_ts_dict d join pg_ts_template t on t.oid = d.dicttemplate
    where t.tmplname = 'snowball' and d.dictnamespace = 'pg_catalog'::regnamespace order by 1);
begin
  if (p_language = any(v_languages)) is not true then
    perform groundwell.refuse(
      format('language: PostgreSQL has no stemmer for %L.', left(p_language, 100)),
      format('Choose from: %s.', array_to_string(v_languages, ', ')));
  end if;
end;
$$;

create or replace function groundwell.check_content(p_watch groundwell.watches)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_kind text := groundwell.content_kind(p_watch);
  v_column name;
begin
  foreach v_column in array p_watch.content_columns loop
    perform groundwell.check_column(p_watch.source, 'content_columns', v_column);
    if v_kind = 'record' and groundwell.column_type(p_watch.source, v_column) = 'bytea'::regtype
    then
      perform groundwell.refuse(format('content_columns: column %I has type bytea.', v_column),
        'A file is a document by itself. Give that column alone, as content_column.');
    end if;
  end loop;
  if v_kind = 'record' and p_watch.collection = 'code' then
    perform groundwell.refuse('A source file is one column of text or bytes.',
      'Give content_column, or use the collection ''knowledge''.');
  elsif p_watch.storage_bucket is not null and v_kind <> 'text' then
    perform groundwell.refuse('With storage_bucket, the content is the path of an object.',
      'Give one text column, as content_column.');
  -- Require a scope, whose folder limits the paths. Otherwise a row could name any object and
  -- reveal its text.
  elsif p_watch.storage_bucket is not null and p_watch.scope_column is null
    and not p_watch.is_bucket
  then
    perform groundwell.refuse('storage_bucket needs a scope_column.',
      'Give one, or index the bucket under Storage''s own policies with groundwell.watch_bucket.');
  end if;
end;
$$;

-- Checks a watch's columns and options. Repairs run this too, since the table may have changed.
create or replace function groundwell.check_watch(p_watch groundwell.watches)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  c_keys constant regtype[] := '{uuid,smallint,integer,bigint,text,varchar}';
  c_dates constant regtype[] := '{date,timestamp,timestamptz}';
  v_source regclass := p_watch.source;
begin
  if p_watch.source_type is not null and p_watch.source_type_column is not null then
    perform groundwell.refuse('Both source_type and source_type_column were given.', 'Give one.');
  elsif p_watch.collection = 'code'
    and coalesce(p_watch.thread_column, p_watch.author_column) is not null
  then
    perform groundwell.refuse('thread_column and author_column are for messages, not for code.',
      'Use the collection ''knowledge''.');
  end if;
  if cardinality(p_watch.key_columns) = 1 then
    perform groundwell.check_column(v_source, 'id_column', p_watch.key_columns[1], c_keys);
  else
    perform groundwell.check_column(
      v_source, 'The primary key', part, c_keys || c_dates || '{boolean,anyenum}')
    from unnest(p_watch.key_columns) part;
  end if;
  perform groundwell.check_column(v_source, 'scope_column', p_watch.scope_column, c_keys);
  perform groundwell.check_content(p_watch);
  perform groundwell.check_column(v_source, 'title_column', p_watch.title_column);
  perform groundwell.check_column(v_source, 'date_column', p_watch.date_column, c_dates);
  perform groundwell.check_column(v_source, 'source_type_column', p_watch.source_type_column);
  perform groundwell.check_column(v_source, 'version_column', p_watch.version_column);
  perform groundwell.check_column(v_source, 'thread_column', p_watch.thread_column, c_keys);
  perform groundwell.check_column(v_source, 'author_column', p_watch.author_column);
  perform groundwell.check_language(p_watch.language);
  perform groundwell.check_condition_fits(p_watch);
end;
$$;

-- The call that makes this watch, for a person to read or run.
create or replace function groundwell.watch_call(p_watch groundwell.watches)
returns text
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select format('groundwell.%s(%s)',
    case when p_watch.is_bucket then 'watch_bucket' else 'watch' end,
    string_agg(format('%s => %L', argument, given), ', '))
  from (values
    ('bucket', p_watch.storage_bucket, 'bucket'),
    ('source', groundwell.table_name(p_watch.source), 'table'),
    ('collection', p_watch.collection, 'both'),
    ('id_column', case cardinality(p_watch.key_columns) when 1 then p_watch.key_columns[1] end,
      'table'),
    ('scope_column', p_watch.scope_column, 'table'),
    ('scope_folder', p_watch.scope_folder::text, 'bucket'),
    ('content_columns', p_watch.content_columns::text, 'table'),
    ('title_column', p_watch.title_column, 'table'),
    ('date_column', p_watch.date_column, 'table'),
    ('source_type', p_watch.source_type, 'both'),
    ('source_type_column', p_watch.source_type_column, 'table'),
    ('storage_bucket', p_watch.storage_bucket, 'table'),
    ('version_column', p_watch.version_column, 'table'),
    ('condition', p_watch.condition, 'both'),
    ('thread_column', p_watch.thread_column, 'table'),
    ('author_column', p_watch.author_column, 'table'),
    ('language', nullif(p_watch.language, 'english'), 'both')
  ) arguments (argument, given, used_for)
  where given is not null
    and used_for in ('both', case when p_watch.is_bucket then 'bucket' else 'table' end)
$$;
