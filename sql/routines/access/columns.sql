-- The columns that a request names in `where` and `select`. They are looked up in the catalog, so
-- no text of the caller's becomes SQL.

-- The column that a name such as `stage` or `companies.city` means, or null if there is none. The
-- part before the dot is a referenced table, or the column that references it. It can also be the
-- table itself, so that `deals.stage` filters both deals and their notes in one search.
create or replace function groundwell.find_column(p_source regclass, p_name text)
returns groundwell.named_column
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_prefix text := split_part(p_name, '.', 1);
  v_column groundwell.named_column;
  v_found record;
begin
  select p_source, a.attname, null into v_column
  from pg_attribute a join pg_class c on c.oid = a.attrelid
  where a.attrelid = p_source and a.attnum > 0 and not a.attisdropped
    and p_name in (a.attname::text, c.relname || '.' || a.attname)
  order by a.attname::text = p_name desc limit 1;
  if found then
    return v_column;
  end if;
  select (array_agg((k.confrelid, a.attname, k.oid)::groundwell.named_column))[1] as first,
    array_agg(distinct format('%s.%s', own.attname, a.attname)) as ways,
    count(distinct (k.conkey, k.confrelid)) as total
  into v_found
  from pg_constraint k
  join pg_class parent on parent.oid = k.confrelid
  join pg_attribute own on own.attrelid = k.conrelid and own.attnum = k.conkey[1]
  join pg_attribute a on a.attrelid = k.confrelid and a.attnum > 0 and not a.attisdropped
  where k.conrelid = p_source and k.contype = 'f' and k.conparentid = 0
    and (parent.relname::text = v_prefix or own.attname::text = v_prefix and k.conkey[2] is null)
    and v_prefix || '.' || a.attname = p_name;
  if v_found.total > 1 then
    perform groundwell.refuse(
      format('%s has several foreign keys that %L could follow.',
        groundwell.table_name(p_source), p_name),
      format('Name the referencing column: %s.', array_to_string(v_found.ways, ' or ')));
  end if;
  return v_found.first;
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

-- SQL for the column's value and, if it is in a referenced table, from FROM on for that row `r`.
-- Refuses a column that p_role may not select.
create or replace function groundwell.column_access_sql(
  p_role name, p_column groundwell.named_column, out value_sql text, out from_sql text
)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_key record;
begin
  perform groundwell.require_columns(p_role, p_column.source, array[p_column.name]);
  if p_column.foreign_key is null then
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
  perform groundwell.require_columns(p_role, v_key.conrelid, v_key.own),
    groundwell.require_columns(p_role, p_column.source, v_key.parent);
  value_sql := format('r.%I', p_column.name);
  from_sql := format('from %s r where %s', p_column.source, v_key.join_sql);
end;
$$;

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
        and has_column_privilege(p_role, attrelid, attnum, 'select'))), ' '), 2000)
    from unnest(p_tables) t));
end;
$$;
