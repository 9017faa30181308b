-- The columns that a request names in `where` and `select`. They are looked up in the catalog, so
-- no text of the caller's becomes SQL.

-- The column that a name such as `stage` or `companies.city` means, or null if there is none. The
-- part before the dot is a referenced table, or the column that references it. It can also be the
-- table itself, so that `deals.stage` filters both deals and their notes in one search.
--
-- A column that is not exposed is treated as missing, so that no reply reveals that it exists. A
-- foreign key is followed only if its columns are exposed on both sides.
create or replace function groundwell.find_column(p_watch groundwell.watches, p_name text)
returns groundwell.named_column
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_prefix text := split_part(p_name, '.', 1);
  v_column groundwell.named_column;
  v_found record;
begin
  select p_watch.source, a.attname, null into v_column
  from pg_attribute a join pg_class c on c.oid = a.attrelid
  where a.attrelid = p_watch.source and a.attnum > 0 and not a.attisdropped
    and p_name in (a.attname::text, c.relname || '.' || a.attname)
  order by a.attname::text = p_name desc limit 1;
  if found and groundwell.is_exposed(p_watch, v_column.source, v_column.name) then
    return v_column;
  end if;
  with named as materialized (
    select k.oid, k.conkey, k.confrelid, k.confkey, own.attname as own_name, a.attname, a.attnum
    from pg_constraint k
    join pg_class parent on parent.oid = k.confrelid
    join pg_attribute own on own.attrelid = k.conrelid and own.attnum = k.conkey[1]
    join pg_attribute a on a.attrelid = k.confrelid and a.attnum > 0 and not a.attisdropped
    where k.conrelid = p_watch.source and k.contype = 'f' and k.conparentid = 0
      and (parent.relname::text = v_prefix or own.attname::text = v_prefix and k.conkey[2] is null)
      and v_prefix || '.' || a.attname = p_name)
  select (array_agg((n.confrelid, n.attname, n.oid)::groundwell.named_column))[1] as first,
    array_agg(distinct format('%s.%s', n.own_name, n.attname)) as ways,
    count(distinct (n.conkey, n.confrelid)) as total
  into v_found
  from named n
  where true = all(
    select groundwell.is_exposed(p_watch, attrelid, attname) from pg_attribute
    where attrelid = p_watch.source and attnum = any(n.conkey)
    union all
    select groundwell.is_exposed(null, attrelid, attname) from pg_attribute
    where attrelid = n.confrelid and attnum = any(n.confkey || n.attnum));
  if v_found.total > 1 then
    perform groundwell.refuse(
      format('%s has several foreign keys that %L could follow.',
        groundwell.table_name(p_watch.source), p_name),
      format('Name the referencing column: %s.', array_to_string(v_found.ways, ' or ')));
  end if;
  return v_found.first;
end;
$$;

-- Lets `where` and `select` name these columns of a table that the Data API does not serve. Each
-- call replaces the table's list. The caller's grants and policies still apply.
create or replace function groundwell.expose_columns(source regclass, column_names text[])
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  if source is null or column_names is null then
    perform groundwell.refuse('expose_columns takes a table and a list of its columns.',
      'To expose none, give an empty list.');
  end if;
  perform groundwell.refuse(
    format('Table %s has no column %L.', groundwell.table_name(source), left(n, 100)),
    'Give each name as the catalog spells it, without quotes.')
  from unnest(column_names) n where groundwell.column_type(source, n::name) is null;
  insert into groundwell.exposed_columns values (source, column_names)
  on conflict on constraint exposed_columns_pkey do update set column_names = excluded.column_names;
end;
$$;

-- The schemas that the Data API is known to serve: `public`, without which no search arrives, and
-- those in PostgREST's in-database configuration. Its configuration file cannot be read from SQL.
create or replace function groundwell.exposed_schemas()
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return 'public'::text || regexp_split_to_array((
    select btrim(split_part(setting, '=', 2))
    from pg_db_role_setting s, unnest(s.setconfig) setting
    where s.setrole = to_regrole('authenticator') and starts_with(setting, 'pgrst.db_schemas=')
      and s.setdatabase in (0, (select oid from pg_database where datname = current_database()))
    order by s.setdatabase desc limit 1), '\s*,\s*');
end;
$$;

-- Whether a request may name the column. A grant is not enough: a table in a private schema is
-- often granted to `authenticated` only so that a policy can read it. p_watch is the watch that
-- covers the row, and is null for a row that is reached through a foreign key.
create or replace function groundwell.is_exposed(
  p_watch groundwell.watches, p_source regclass, p_column name
)
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  -- A watch exposes the columns that make up its hits, but not those that only control indexing.
  p_watch.condition_columns := null;
  p_watch.version_column := null;
  return p_column = any(groundwell.watched_columns(p_watch))
    or exists (
      select from groundwell.exposed_columns
      where source = p_source and p_column = any(column_names))
    or exists (
      select from pg_class c join pg_namespace n on n.oid = c.relnamespace
      where c.oid = p_source and n.nspname = any(groundwell.exposed_schemas()));
end;
$$;

create or replace function groundwell.require_columns(
  p_role name, p_source regclass, p_columns name[]
)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_column name;
begin
  foreach v_column in array p_columns loop
    if not groundwell.may_select(p_role, p_source, array[v_column]) then
      raise exception using errcode = 'PT403',
        message = format('Role %s may not select column %I of %s.',
          p_role, v_column, groundwell.table_name(p_source)),
        hint = 'Leave the column out, or grant SELECT on it.';
    end if;
  end loop;
end;
$$;

-- SQL for the column's value. For a column of a referenced table, `from_sql` has the FROM and WHERE
-- clauses that find its row `r`. Refuses a column that p_role may not select.
create or replace function groundwell.column_access_sql(
  p_role name, p_column groundwell.named_column, out value_sql text, out from_sql text
)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_key record;
begin
  if p_column.foreign_key is null then
    perform groundwell.require_columns(p_role, p_column.source, array[p_column.name]);
    value_sql := groundwell.column_sql(p_column.name);
    return;
  end if;
  select k.conrelid, array_agg(own.attname) as own, array_agg(parent.attname) as parent,
    string_agg(format('r.%I = t.%I', parent.attname, own.attname), ' and ') as join_sql
  into v_key
  from pg_constraint k, unnest(k.conkey, k.confkey) pair (own_number, parent_number),
    pg_attribute own, pg_attribute parent
  where k.oid = p_column.foreign_key and (own.attrelid, own.attnum) = (k.conrelid, own_number)
    and (parent.attrelid, parent.attnum) = (k.confrelid, parent_number)
  group by k.conrelid;
  perform groundwell.require_columns(p_role, p_column.source, p_column.name || v_key.parent),
    groundwell.require_columns(p_role, v_key.conrelid, v_key.own);
  value_sql := format('r.%I', p_column.name);
  from_sql := format('from %s r where %s', p_column.source, v_key.join_sql);
end;
$$;

-- SQL for the column's value in the row `t`, with the column's own type. The value is null when
-- the referenced row is missing or hidden from the caller, as in a left join.
create or replace function groundwell.column_value_sql(
  p_role name, p_column groundwell.named_column
)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_access record := groundwell.column_access_sql(p_role, p_column);
begin
  return coalesce(
    '(select ' || v_access.value_sql || ' ' || v_access.from_sql || ')', v_access.value_sql);
end;
$$;

-- Turns each number that a client would round into a string, at any depth. Clients read JSON
-- numbers as doubles, so pass every column value through this before it leaves the database.
create or replace function groundwell.exact_json(p_value jsonb)
returns jsonb
language plpgsql stable strict
set search_path = public, extensions, pg_temp
-- With this setting, a double prints as the shortest text that reads back as the same double.
set extra_float_digits = 1
as $$
declare
  -- A string, a number, or the text between them. jsonb prints no exponents.
  c_token constant text := '"(?:[^"\\]|\\.)*"|[-0-9.]+|[^-0-9"]+';
begin
  -- Return early if no number has over 15 digits, since a double holds those exactly.
  if p_value::text !~ '[0-9.]{16}' then
    return p_value;
  end if;
  return (
    select string_agg(case
      when token !~ '^[-0-9]' then token
      when not pg_input_is_valid(token, 'float8') then '"' || token || '"'
      -- Every bigint past JavaScript's safe integers is a string, even one that prints correctly.
      when abs(token::numeric) between 2::numeric ^ 53 and 2::numeric ^ 63
        or token::float8::text::numeric <> token::numeric then '"' || token || '"'
      else token end, '' order by place)
    from regexp_matches(p_value::text, c_token, 'g') with ordinality found (parts, place),
      unnest(parts) token)::jsonb;
end;
$$;

-- Raises the error for unknown columns, and lists those that p_role may use. The hint mentions
-- expose_columns whenever a name could mean a column that is not exposed, whether or not one
-- exists.
create or replace function groundwell.refuse_unknown_column(
  p_role name, p_tables groundwell.searched_table[], p_field text, p_names text[]
)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.refuse(
    format('No searched table has %s, which %s names.', (
      select case count(*) when 1 then 'the column ' else 'all of the columns ' end
        || string_agg(quote_literal(left(n, 100)), ', ' order by n) from unnest(p_names) n
    ), p_field),
    (select left(string_agg(format('%s has %s.', groundwell.table_name((t.watch).source), (
      select string_agg(attname, ', ' order by attnum) from pg_attribute
      where attrelid = (t.watch).source and attnum > 0 and not attisdropped
        and has_column_privilege(p_role, attrelid, attnum, 'select')
        and groundwell.is_exposed(t.watch, attrelid, attname))), ' '), 2000)
      || case when strpos(p_names::text, '.') > 0
          or not bool_and(groundwell.is_exposed(null, (t.watch).source, null) is true)
        then ' A column outside the Data API''s schemas must be named in groundwell.expose_columns.'
        else '' end
    from unnest(p_tables) t));
end;
$$;

-- Those of the column names that none of the tables has. Tables that cannot be searched now (those
-- with a `fault`) are not looked at.
create or replace function groundwell.missing_columns(
  p_tables groundwell.searched_table[], p_names text[]
)
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if p_names = '{}' then
    return p_names;
  end if;
  return array(
    select n from unnest(p_names) n where not exists (
      select from unnest(p_tables) t
      where t.fault is null and (groundwell.find_column(t.watch, n)).name is not null));
end;
$$;

create or replace function groundwell.check_columns_exist(
  p_role name, p_tables groundwell.searched_table[], p_field text, p_names text[]
)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_missing text[] := groundwell.missing_columns(p_tables, p_names);
begin
  if v_missing <> '{}' and cardinality(p_tables) > 0 then
    perform groundwell.refuse_unknown_column(p_role, p_tables, p_field, v_missing);
  end if;
end;
$$;
