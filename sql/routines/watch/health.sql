-- Whether a watch's index can be trusted. Every search asks, so this reads only the catalog and
-- takes no lock on the app's tables.

-- A table and all its partitions.
create or replace function groundwell.table_tree(p_source regclass)
returns oid[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_tree oid[] := '{}';
  v_level oid[] := array[p_source];
begin
  while v_level <> '{}' loop
    v_tree := v_tree || v_level;
    v_level := array(select inhrelid from pg_inherits where inhparent = any(v_level));
  end loop;
  return v_tree;
end;
$$;

-- The start of the names of a watch's triggers. A bucket's includes the watch's id, since several
-- buckets can be watched in the same table.
create or replace function groundwell.trigger_prefix(p_watch groundwell.watches)
returns text
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return concat(
    'groundwell_', p_watch.collection, '_', case when p_watch.is_bucket then p_watch.id || '_' end);
end;
$$;

create or replace function groundwell.triggers_of(
  p_watch groundwell.watches, variadic p_tables oid[]
)
returns table (tgname name, is_enabled boolean, is_by_row boolean, version text)
language plpgsql stable rows 4
set search_path = public, extensions, pg_temp
as $$
declare
  v_prefix text := groundwell.trigger_prefix(p_watch);
begin
  return query
  select t.tgname, t.tgenabled in ('O', 'A'), t.tgtype & 1 = 1, t.oid || ':' || t.xmin::text
  from pg_trigger t
  where t.tgrelid = any(p_tables) and t.tgname::text in (
    v_prefix || 'insert', v_prefix || 'update', v_prefix || 'delete', v_prefix || 'truncate');
end;
$$;

-- Whether a table is partitioned or has a parent. It then needs row triggers, because a statement
-- trigger misses writes that name the parent or a partition.
create or replace function groundwell.needs_row_triggers(p_source regclass)
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return exists (select from pg_class where oid = p_source and relkind = 'p')
    or exists (select from pg_inherits where inhrelid = p_source);
end;
$$;

create or replace function groundwell.lacks_row_triggers(p_watch groundwell.watches)
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return groundwell.needs_row_triggers(p_watch.source)
    and (select count(*) from groundwell.triggers_of(p_watch, p_watch.source) where is_by_row) < 3;
end;
$$;

create or replace function groundwell.has_unique_key(p_watch groundwell.watches)
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return groundwell.unique_key(p_watch.source, p_watch.key_columns) is not null;
end;
$$;

-- Returns p_chosen, or else the primary key, if it is NOT NULL and has a unique index. Otherwise
-- null.
create or replace function groundwell.unique_key(p_source regclass, p_chosen name[])
returns name[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select k.columns from pg_index i, lateral (
      select array_agg(a.attname order by part.place) as columns
      from unnest(i.indkey) with ordinality part (attnum, place)
      join pg_attribute a on a.attrelid = i.indrelid and a.attnum = part.attnum and a.attnotnull
      where part.place <= i.indnkeyatts) k
    where i.indrelid = p_source and i.indisunique and i.indisvalid and i.indpred is null
      and cardinality(k.columns) = i.indnkeyatts and coalesce(k.columns = p_chosen, i.indisprimary)
    limit 1);
end;
$$;

-- The table that has taken the watched table's name, if it has the watched columns and no watch of
-- its own.
create or replace function groundwell.successor(p_watch groundwell.watches)
returns regclass
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select c.oid
    from groundwell.watch_states s
    join pg_namespace n on n.nspname = s.schema_name
    join pg_class c on c.relnamespace = n.oid and c.relname = s.table_name
    where s.watch_id = p_watch.id and c.oid <> p_watch.source and c.relkind in ('r', 'p')
      and groundwell.watched_columns(p_watch)
        <@ array(select attname from pg_attribute where attrelid = c.oid)
      and not exists (
        select from groundwell.watches w
        where w.collection = p_watch.collection and w.source = c.oid));
end;
$$;

-- A table's "shape": the catalog values that change whenever its rows can change without firing a
-- trigger. They include the xmin of catalog rows, which changes each time that an object is
-- altered.
create or replace function groundwell.table_shape(p_watch groundwell.watches)
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_tree oid[] := groundwell.table_tree(p_watch.source);
  v_columns name[] := groundwell.watched_columns(p_watch);
begin
  return (
    select jsonb_build_object(
      'table', p_watch.source::oid,
      'columns', jsonb_object_agg(attname, attnum || ':' || atttypid),
      'column_versions', jsonb_object_agg(attname, xmin::text),
      'labels', (
        select coalesce(jsonb_object_agg(e.oid, e.enumlabel), '{}') from pg_enum e
        where e.enumtypid = any(array_agg(a.atttypid))),
      'files', array(select relfilenode from pg_class where oid = any(v_tree) order by 1),
      'triggers', array(
        select version from groundwell.triggers_of(p_watch, variadic v_tree) order by 1))
    from pg_attribute a where attrelid = p_watch.source and attname = any(v_columns));
end;
$$;

-- How the table has changed, since its shape was recorded, in a way that can leave old text in the
-- index. Null if it has not. The sweep repairs these.
create or replace function groundwell.shape_change(p_watch groundwell.watches)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_state groundwell.watch_states :=
    (select s from groundwell.watch_states s where watch_id = p_watch.id);
  v_then jsonb := v_state.shape;
  v_now jsonb := groundwell.table_shape(p_watch);
  v_gained_triggers boolean := not (v_then -> 'triggers') @> (v_now -> 'triggers');
  v_lost_triggers boolean := not (v_now -> 'triggers') @> (v_then -> 'triggers');
begin
  if groundwell.lacks_row_triggers(p_watch) then
    return 'writes through its parent table are not logged';
  elsif v_now = v_then or v_then is null then
    return null;
  elsif v_now -> 'table' <> v_then -> 'table' then
    return 'it was restored from a backup';
  elsif v_now -> 'columns' <> v_then -> 'columns' then
    return 'a watched column was replaced or changed its type';
  elsif not (v_now -> 'labels') @> (v_then -> 'labels') then
    return 'a label of a watched enum column was renamed';
  -- New files and an altered column together mean a rewrite. Either alone is harmless, as after
  -- VACUUM FULL or SET DEFAULT.
  elsif v_now -> 'files' <> v_then -> 'files'
    and v_now -> 'column_versions' <> v_then -> 'column_versions'
  then
    return 'a watched column was rewritten';
  -- New triggers mean a new partition. It can hold a key that is already indexed only if keys can
  -- repeat, or if another partition has left and the comparison after that is not finished.
  elsif v_gained_triggers
    and (v_lost_triggers or v_state.hashes_all or not groundwell.has_unique_key(p_watch))
  then
    return 'its partitions changed, or its triggers were off for a time';
  end if;
  return null;
end;
$$;

-- Whether the table was swapped, rewritten or lost a column after this statement's snapshot was
-- taken, in which case its rows may seem to be gone. It compares the catalog tables, which show the
-- snapshot, with the catalog functions, which show the present.
create or replace function groundwell.altered_since_snapshot(p_source regclass)
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select to_regclass(format('%I.%I', (
        select nspname from pg_namespace where oid = c.relnamespace), c.relname)) = c.oid
      and case when c.relkind = 'r' then c.relfilenode = pg_relation_filenode(c.oid)
        else not exists (
        select from pg_class
        where oid = any(groundwell.table_tree(c.oid)) and relfilenode <> pg_relation_filenode(oid))
      end
      and not exists (
        select from pg_attribute
        where attrelid = p_source and attnum > 0 and not attisdropped
          and has_column_privilege(attrelid, attnum, 'select') is null)
    from pg_class c where c.oid = p_source) is not true;
end;
$$;

-- Whether every row is indexed or logged. False after a partition is attached, until the next
-- sweep.
create or replace function groundwell.logs_every_row(p_watch groundwell.watches)
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return not groundwell.needs_row_triggers(p_watch.source) or exists (
    select from groundwell.watch_states
    where watch_id = p_watch.id
      and shape -> 'triggers' @> (groundwell.table_shape(p_watch) -> 'triggers'));
end;
$$;

-- A fault that only the table's owner can fix, or null.
create or replace function groundwell.catalog_fault(p_watch groundwell.watches)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_tree oid[] := groundwell.table_tree(p_watch.source);
  v_column name;
begin
  foreach v_column in array groundwell.watched_columns(p_watch) loop
    if not exists (
      select from pg_attribute where attrelid = p_watch.source and attname = v_column
    ) then
      return format('its column %I is gone', v_column);
    elsif not has_column_privilege(p_watch.source, v_column, 'select') then
      return format('role %I cannot read its column %I', current_user, v_column);
    end if;
  end loop;
  if row_security_active(p_watch.source) then
    return format('row security hides its rows from role %I', current_user);
  elsif cardinality(v_tree) > 1
    and exists (select from pg_class where oid = p_watch.source and relkind = 'r')
  then
    return 'another table inherits from it';
  -- Expect three row triggers on the table and on each partition, and one TRUNCATE trigger on the
  -- table.
  elsif (select count(*) from groundwell.triggers_of(p_watch, variadic v_tree) where is_enabled)
    < 3 * cardinality(v_tree) + 1
  then
    return 'its triggers are disabled or gone';
  end if;
  return null;
end;
$$;

-- Why a watch's documents are left out of every reply, or null if they can be searched.
create or replace function groundwell.watch_fault(p_watch groundwell.watches)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return coalesce(
    case when groundwell.successor(p_watch) is not null then 'another table took its name' end,
    groundwell.catalog_fault(p_watch),
    groundwell.shape_change(p_watch),
    (select message from groundwell.watch_faults where watch_id = p_watch.id limit 1),
    (select 'it is being compared with its index' from groundwell.watch_states
      where watch_id = p_watch.id and withholds));
end;
$$;
