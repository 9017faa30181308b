-- Reads rows of a watched table for a worker.

-- SQL that builds a worker's JSON for the row `t`, whose content is c.content. Content of more than
-- $2 bytes is left out.
create or replace function groundwell.row_sql(p_watch groundwell.watches)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_kind text := groundwell.content_kind(p_watch);
  v_title text := groundwell.column_sql(p_watch.title_column) || '::text';
begin
  return (
    select format('json_build_object(%s)', string_agg(format('%L, %s', field, value_sql), ', '))
    from (values
      ('scope', format('coalesce(%s::text, '''')', groundwell.scope_sql(p_watch))),
      ('title', format('left(coalesce(%s, %s), 2000)', v_title, groundwell.key_sql(p_watch))),
      ('has_title', format('coalesce(%s <> '''', false)', v_title)),
      ('source_type', format('coalesce(%s::text, %L)',
        groundwell.column_sql(p_watch.source_type_column), p_watch.source_type)),
      ('date', groundwell.date_sql(p_watch)),
      ('thread', 't.' || quote_ident(p_watch.thread_column) || '::text'),
      ('author', 't.' || quote_ident(p_watch.author_column) || '::text'),
      ('fingerprint', groundwell.fingerprint_sql(p_watch)),
      ('row_version', 't.xmin::text::bigint'),
      ('kind', quote_literal(v_kind)),
      ('bucket', quote_nullable(p_watch.storage_bucket)),
      ('is_object', case when p_watch.is_bucket then 'true' end),
      ('size', 'coalesce(octet_length(c.content), 0)'),
      ('content', format('case when octet_length(c.content) <= $2 then %s end',
        case v_kind when 'bytes' then 'encode(c.content, ''base64'')' else 'c.content' end))
    ) fields (field, value_sql)
    where value_sql is not null);
end;
$$;

-- Reads the keys' rows in order until their sizes reach p_max_bytes. The query is recursive so that
-- it stops there, and never touches the later rows. Each key gives a row, an error, or neither if
-- the row is gone or excluded. The lock timeout is below deadlock_timeout, so the app's DDL always
-- wins.
create or replace function groundwell.read_batch(
  p_watch groundwell.watches, p_keys text[], p_size_limit bigint, p_max_bytes bigint,
  out source_rows json[], out errors text[], out bytes bigint
)
language plpgsql volatile
set search_path = public, extensions, pg_temp
set row_security = off
set lock_timeout = '300ms'
set timezone = 'UTC'
as $$
begin
  execute format($query$
    with recursive groundwell_reached (place, source_row, error, bytes) as (
      select 0, null::json, null::text, 0::bigint
      union all
      select r.place + 1, found.*
      from groundwell_reached r,
        lateral (select $1[r.place + 1] offset 0) wanted (source_key), lateral (
        select any_value(source_row),
          case
            -- Refuse rows that share a key. Access is checked by key, so each owner would get the
            -- other text.
            when count(*) > 1 then 'another row has the same key; give each row its own'
            when max(scope_bytes) > 2000 then 'its scope is over 2,000 bytes long' end,
          r.bytes + coalesce(max(size), 0)
        from (
          select %1$s, octet_length(%2$s::text), %3$s
          from %4$s t, lateral (select %5$s offset 0) c (content)
          where %6$s and %7$s = wanted.source_key collate "C" and %8$s limit 2
        ) candidates (source_row, scope_bytes, size)) found
      where r.place < cardinality($1) and (r.place = 0 or r.bytes < $3)
    )
    select array_agg(source_row), array_agg(error), max(bytes)
    from groundwell_reached where place > 0
    $query$,
    groundwell.row_sql(p_watch), groundwell.scope_sql(p_watch),
    -- Count a Storage object as 100 KB, since its real size is not known here.
    case when p_watch.storage_bucket is null then 'octet_length(c.content)' else '100000' end,
    p_watch.source, groundwell.content_sql(p_watch),
    groundwell.key_match_sql(p_watch, 'array[wanted.source_key]'), groundwell.key_sql(p_watch),
    groundwell.indexed_sql(p_watch))
  into source_rows, errors, bytes using p_keys, p_size_limit, p_max_bytes;
end;
$$;

-- Like read_batch, but if a row raises an error, that becomes its result and the others are still
-- read. Otherwise one bad row would fail every claim. A locked table still raises.
create or replace function groundwell.read_rows(
  p_watch groundwell.watches, p_keys text[], p_size_limit bigint, p_max_bytes bigint,
  out source_rows json[], out errors text[], out bytes bigint
)
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_key text;
  v_one record;
begin
  select * into source_rows, errors, bytes
  from groundwell.read_batch(p_watch, p_keys, p_size_limit, p_max_bytes);
exception
  when lock_not_available then
    raise;
  when others then
    bytes := 0;
    if cardinality(p_keys) = 1 then
      source_rows := '{null}';
      errors := array[left(sqlerrm, 500)];
      return;
    end if;
    foreach v_key in array p_keys loop
      v_one := groundwell.read_rows(p_watch, array[v_key], p_size_limit, p_max_bytes);
      source_rows := source_rows || v_one.source_rows;
      errors := errors || v_one.errors;
      bytes := bytes + v_one.bytes;
      exit when bytes >= p_max_bytes;
    end loop;
end;
$$;
