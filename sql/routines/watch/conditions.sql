-- Checks and compiles a watch's `condition`. It must depend on the row alone, because every caller
-- runs it, and the index notices a change only when the row is written. A partial index's predicate
-- has the same rule, so the condition is tried as one on an empty copy of the table. What is stored
-- is PostgreSQL's rendering of it, never the given text.

create or replace function groundwell.refuse_condition(p_cause text)
returns void
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select groundwell.refuse(format('condition: %s.', p_cause),
    'Write one SQL condition on the row''s own columns, such as ''deleted_at is null''. '
    'What depends on the time, the user or another table belongs in a policy.')
$$;

-- Makes the index pg_temp.groundwell_condition on the temporary table p_copy.
create or replace function groundwell.index_condition(p_copy text, p_condition text)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_cursor refcursor;
begin
  -- Open it as a cursor first, which refuses several statements. EXECUTE would run any that follow.
  open v_cursor for execute format('select from %s where %s', p_copy, p_condition);
  close v_cursor;
  execute format('create index groundwell_condition on %s ((1)) where %s', p_copy, p_condition);
exception
  when invalid_cursor_definition then
    perform groundwell.refuse_condition('it holds more than one statement');
  when invalid_object_definition then
    perform groundwell.refuse_condition(
      'it calls a function that is not immutable, so it can change while the row does not');
  when others then
    perform groundwell.refuse_condition(replace(sqlerrm, 'index predicate', 'a condition'));
end;
$$;

-- The condition as SQL on the row `t`, and the columns that it reads.
create or replace function groundwell.compile_condition(
  p_source regclass, p_condition text, out condition_sql text, out condition_columns name[]
)
language plpgsql volatile strict
set search_path = public, extensions, pg_temp
set datestyle = 'ISO'
set intervalstyle = 'iso_8601'
set extra_float_digits = 1
as $$
declare
  v_copy text := (select format('pg_temp.%I', relname) from pg_class where oid = p_source);
  v_index pg_index;
  v_function text;
begin
  execute format('create table %s (like %s)', v_copy, p_source);
  perform groundwell.index_condition(v_copy, p_condition);
  select * into v_index from pg_index where indrelid = v_copy::regclass;

  -- Refuse a function or operator of the app's own, which could be replaced without notice.
  -- Built-in ones have no entry in pg_depend.
  select pg_describe_object(d.refclassid, d.refobjid, 0) into v_function from pg_depend d
  where d.classid = 'pg_class'::regclass and d.objid = v_index.indexrelid
    and d.refclassid in ('pg_proc'::regclass, 'pg_operator'::regclass)
    and not exists (
      select from pg_depend e
      where e.classid = d.refclassid and e.objid = d.refobjid and e.deptype = 'e');
  if found then
    perform groundwell.refuse_condition(
      format('it uses the %s, which belongs to neither PostgreSQL nor an extension', v_function));
  elsif v_index.indpred::text ~ ':varattno 0 ' then
    perform groundwell.refuse_condition('it uses the whole row, and not named columns');
  end if;
  condition_columns := array(
    select a.attname
    from pg_depend d join pg_attribute a on a.attrelid = d.refobjid and a.attnum = d.refobjsubid
    where d.classid = 'pg_class'::regclass and d.objid = v_index.indexrelid order by 1);

  -- Put the condition in a view of two relations, so that PostgreSQL prints each column as
  -- `t.name`.
  execute format(
    'create temporary view groundwell_qualified as select %s as passes from %s t, (select) other',
    coalesce(pg_get_expr(v_index.indpred, v_index.indrelid), 'true'), v_copy);
  condition_sql := substring(
    pg_get_viewdef(to_regclass('pg_temp.groundwell_qualified')) from 'SELECT\s+(.*) AS passes');
  execute format('drop view pg_temp.groundwell_qualified; drop table %s', v_copy);
end;
$$;

-- Checks that a stored condition still compiles, since a column's type or an enum may have changed.
create or replace function groundwell.check_condition_fits(p_watch groundwell.watches)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if p_watch.condition_sql is not null then
    execute format('select from %s t where %s limit 0', p_watch.source, p_watch.condition_sql);
  end if;
exception when syntax_error_or_access_rule_violation or data_exception then
  perform groundwell.refuse_condition(sqlerrm);
end;
$$;
