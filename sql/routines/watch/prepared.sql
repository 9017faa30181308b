-- Checking a watch's health and writing the SQL for its table would take a search about twenty
-- statements. So both are done in advance, and a search only compares one signature.

-- A text that changes whenever the checks in health.sql could give another answer for this watch.
-- It is null for a table with partitions or a parent, and for one whose name another table has
-- taken. Searches check those in full.
--
-- It has no SET clause, so that the planner can inline it. Its names are bound when it is created.
create or replace function groundwell.watch_signature(
  p_watch_id integer, p_source regclass, p_version xid
)
returns table (schema_id oid, is_withheld boolean, signature text)
language sql stable
begin atomic
  -- noqa: disable=AM09,LT14,RF02
  select
    c.relnamespace as schema_id,
    s.withholds
    or (select true from groundwell.watch_faults as f where f.watch_id = s.watch_id limit 1)
    is not null as is_withheld,
    case
      when
        c.relkind = 'r' and not c.relhassubclass
        and coalesce(to_regclass(format('%I.%I', s.schema_name, s.table_name)) = c.oid, true)
        and (select true from pg_inherits as i where i.inhrelid = c.oid limit 1) is null
        then concat_ws(
          ' ', p_version, c.oid, c.relnamespace, c.relname, c.relfilenode, c.oid::regclass,
          row_security_active(c.oid), has_table_privilege(c.oid, 'select'),
          array(
            select
              concat(a.xmin, (
                select array_agg(e.xmin::text order by e.enumsortorder) from pg_enum as e
                where e.enumtypid = a.atttypid
              ))
            from pg_attribute as a
            where a.attrelid = c.oid and a.attnum > 0
            order by a.attnum
          ),
          array(select t.xmin from pg_trigger as t where t.tgrelid = c.oid order by t.tgname)
        )
    end as signature
  from groundwell.watch_states as s
  inner join pg_class as c on c.oid = p_source
  where s.watch_id = p_watch_id;
end;

-- The pieces of SQL that probes are built from. In key_match_sql the keys are the parameter $1.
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

-- Prepares each healthy watch whose signature has changed. One statement reads both, so the
-- signature is that of the catalog that was checked.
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
    select w, s.signature from groundwell.watches w
    cross join groundwell.watch_signature(w.id, w.source, w.xmin) s
    left join groundwell.prepared_watches p on p.watch_id = w.id
    where s.signature <> coalesce(p.signature, '') and not s.is_withheld
    offset 0) changed, groundwell.watch_pieces(changed.w, changed.signature) pieces
  where groundwell.watch_fault(changed.w) is null
    and not groundwell.altered_since_snapshot((changed.w).source)
  on conflict (watch_id) do update
  set (signature, watched_columns, scope_type, key_sql, key_match_sql, rows_sql) = (
    excluded.signature, excluded.watched_columns, excluded.scope_type, excluded.key_sql,
    excluded.key_match_sql, excluded.rows_sql);
end;
$$;
