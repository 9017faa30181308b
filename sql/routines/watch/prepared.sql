-- Checking a watch's health and writing the SQL for its table would take a search about twenty
-- statements. So both are done in advance, and a search only compares one signature.

-- Lists a collection's watches, each with its last prepared SQL (`pieces`) and its current
-- `signature`: a text that changes whenever the checks in health.sql could give another answer. The
-- signature is null if the watch is withheld, or its table has partitions, a parent or a successor.
-- Searches then run the full checks.
create or replace function groundwell.signed_watches(p_collection text)
returns table (
  watch groundwell.watches, schema_id oid, signature text, pieces groundwell.prepared_watches
)
language plpgsql stable rows 5
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  select w, c.relnamespace,
    case when c.relkind = 'r' and not c.relhassubclass and not s.withholds
      and (select true from groundwell.watch_faults where watch_id = w.id limit 1) is null
      and coalesce(to_regclass(format('%I.%I', s.schema_name, s.table_name)) = c.oid, true)
      and (select true from pg_inherits where inhrelid = c.oid limit 1) is null
    -- Include the xmin and ctid of each row that describes the table, so that any change to one
    -- shows. The xmin alone would miss a second change in the same transaction.
    then concat_ws(' ', w.xmin, w.ctid, c.oid, c.relnamespace, c.relname, c.relfilenode,
      c.oid::regclass, row_security_active(c.oid), has_table_privilege(c.oid, 'select'),
      array(
        select concat(a.xmin, a.ctid, (
          select array_agg(concat(e.xmin, e.ctid) order by e.enumsortorder) from pg_enum e
          where e.enumtypid = a.atttypid))
        from pg_attribute a where a.attrelid = c.oid and a.attnum > 0 order by a.attnum),
      array(
        select concat(t.xmin, t.ctid) from pg_trigger t where t.tgrelid = c.oid order by t.tgname))
    end,
    (select p from groundwell.prepared_watches p where p.watch_id = w.id)
  from groundwell.watches w
  left join lateral (select * from groundwell.watch_states where watch_id = w.id offset 0) s on true
  left join lateral (
    select oid, relnamespace, relname, relkind, relfilenode, relhassubclass from pg_class
    where oid = w.source offset 0) c on true
  where w.collection = p_collection order by w.id;
end;
$$;

-- The pieces of SQL from which the caller's queries on the table are built. In key_match_sql the
-- keys are the parameter $1.
create or replace function groundwell.watch_pieces(p_watch groundwell.watches, p_signature text)
returns groundwell.prepared_watches
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (p_watch.id, p_signature, groundwell.watched_columns(p_watch),
    groundwell.column_type(p_watch.source, p_watch.scope_column), groundwell.key_sql(p_watch),
    groundwell.key_match_sql(p_watch, '$1'),
    format('from %s t where %s', p_watch.source, groundwell.indexed_sql(p_watch)));
end;
$$;

-- Prepares the SQL of each healthy watch whose signature has changed. One statement reads the
-- signature and checks the health, so both see the same catalog.
create or replace function groundwell.prepare_watches()
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  if not pg_try_advisory_xact_lock(hashtext('groundwell'), hashtext('prepare')) then
    return;
  end if;
  insert into groundwell.prepared_watches
  select pieces.* from (
    select s.watch as w, s.signature
    from groundwell.collections c, groundwell.signed_watches(c.name) s
    where s.signature <> coalesce((s.pieces).signature, '')
    offset 0) changed, groundwell.watch_pieces(changed.w, changed.signature) pieces
  where groundwell.watch_fault(changed.w) is null
    and not groundwell.altered_since_snapshot((changed.w).source)
  on conflict (watch_id) do update
  set (signature, watched_columns, scope_type, key_sql, key_match_sql, rows_sql) = (
    excluded.signature, excluded.watched_columns, excluded.scope_type, excluded.key_sql,
    excluded.key_match_sql, excluded.rows_sql);
end;
$$;
