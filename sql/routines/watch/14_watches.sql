-- groundwell.watch and groundwell.unwatch.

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
  elsif v_type <> all(p_types) then
    perform groundwell.refuse(
      format('%s: column %I has type %s.', p_argument, p_column, v_type),
      format('Choose a column of one of these types: %s.', array_to_string(p_types, ', ')));
  end if;
end;
$$;

create or replace function groundwell.key_column(p_source regclass, p_chosen name)
returns name
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_column name := groundwell.unique_column(p_source, p_chosen);
begin
  if v_column is not null then
    return v_column;
  end if;
  -- A partitioned table cannot have a unique index without its partition key. There any column is
  -- accepted, and rows that turn out to share a key are withheld.
  if p_chosen is not null and (select relkind = 'p' from pg_class where oid = p_source) then
    return p_chosen;
  end if;
  perform groundwell.refuse(
    case
      when p_chosen is not null
        then format('id_column: %I is not both unique and not null.', p_chosen)
      when exists (select from pg_index where indrelid = p_source and indisprimary)
        then format('Table %s has a composite primary key.', p_source)
      else format('Table %s has no primary key.', p_source)
    end,
    'Pass id_column: one uuid, integer or text column that is unique and not null.');
end;
$$;

create or replace function groundwell.check_watch(p_watch groundwell.watches)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  c_keys constant regtype[] := '{uuid,smallint,integer,bigint,text,varchar}';
  v_source regclass := p_watch.source;
begin
  if p_watch.scope_column is null or p_watch.content_column is null then
    perform groundwell.refuse('scope_column and content_column cannot be null.', 'Name both.');
  end if;
  if p_watch.source_type is not null and p_watch.source_type_column is not null then
    perform groundwell.refuse('Both source_type and source_type_column were given.', 'Give one.');
  end if;
  perform groundwell.check_column(v_source, 'id_column', p_watch.id_column, c_keys);
  perform groundwell.check_column(v_source, 'scope_column', p_watch.scope_column, c_keys);
  perform groundwell.check_column(v_source, 'content_column', p_watch.content_column, case
    when p_watch.storage_bucket is null then '{text,varchar,jsonb,json,bytea}'
    else '{text,varchar}' end::regtype[]);
  perform groundwell.check_column(v_source, 'title_column', p_watch.title_column);
  perform groundwell.check_column(v_source, 'source_type_column', p_watch.source_type_column);
  perform groundwell.check_column(v_source, 'version_column', p_watch.version_column);
  perform groundwell.check_column(
    v_source, 'date_column', p_watch.date_column, '{date,timestamp,timestamptz}');
end;
$$;

create or replace function groundwell.create_triggers(p_watch groundwell.watches)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_by_row boolean := groundwell.needs_row_triggers(p_watch.source);
  v_event text;
  v_name text;
begin
  foreach v_event in array array['insert', 'update', 'delete', 'truncate'] loop
    v_name := format('groundwell_%s_%s', p_watch.collection, v_event);
    execute format(
      'create or replace trigger %I after %s on %s %s execute function groundwell.log_changes(%s)',
      v_name, v_event, p_watch.source,
      case
        when v_event = 'truncate' then ''
        when v_by_row then 'for each row'
        when v_event = 'insert' then 'referencing new table as new_rows'
        when v_event = 'delete' then 'referencing old table as old_rows'
        else 'referencing old table as old_rows new table as new_rows'
      end,
      p_watch.id);
    -- Also under session_replication_role = replica, which bulk loads often set.
    if pg_has_role((select relowner from pg_class where oid = p_watch.source), 'usage') then
      execute format('alter table %s enable always trigger %I', p_watch.source, v_name);
    end if;
  end loop;
end;
$$;

create or replace function groundwell.drop_triggers(p_watch groundwell.watches)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_name name;
begin
  for v_name in select t.tgname from groundwell.triggers_of(p_watch, p_watch.source) t loop
    execute format('drop trigger %I on %s', v_name, p_watch.source);
  end loop;
end;
$$;

create or replace function groundwell.has_scope_index(p_watch groundwell.watches)
returns boolean
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select exists (
    select from pg_index i
    join pg_attribute a on a.attrelid = i.indrelid and a.attnum = i.indkey[0]
    where i.indrelid = p_watch.source and a.attname = p_watch.scope_column and i.indpred is null)
$$;

create or replace function groundwell.watch(
  source regclass,
  collection text,
  scope_column name,
  content_column name,
  title_column name default null,
  id_column name default null,
  date_column name default null,
  source_type text default null,
  source_type_column name default null,
  storage_bucket text default null,
  version_column name default null
)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_old groundwell.watches;
  v_new groundwell.watches;
  v_may_be_stale boolean;
  v_fault text;
begin
  perform groundwell.collection_named(collection);
  perform groundwell.check_table(source);
  perform groundwell.check_column(source, 'id_column', id_column);
  select * into v_old from groundwell.watches w
  where w.collection = watch.collection and watch.source in (w.source, groundwell.successor(w));
  perform from groundwell.watch_states where watch_id = v_old.id for update;
  v_new := (
    coalesce(v_old.id, nextval(pg_get_serial_sequence('groundwell.watches', 'id'))),
    collection, source, groundwell.key_column(source, id_column), scope_column, content_column,
    title_column, date_column, source_type, source_type_column, storage_bucket, version_column);
  perform groundwell.check_watch(v_new);
  v_may_be_stale := v_old.id is not null and groundwell.watch_fault(v_old) is not null;

  insert into groundwell.watches overriding system value select v_new.*
  on conflict (id) do update set (
    source, id_column, scope_column, content_column, title_column, date_column,
    source_type, source_type_column, storage_bucket, version_column
  ) = (
    v_new.source, v_new.id_column, v_new.scope_column, v_new.content_column, v_new.title_column,
    v_new.date_column, v_new.source_type, v_new.source_type_column, v_new.storage_bucket,
    v_new.version_column);
  insert into groundwell.watch_states (watch_id, schema_name, table_name)
  select v_new.id, n.nspname, c.relname
  from pg_class c join pg_namespace n on n.oid = c.relnamespace where c.oid = v_new.source
  on conflict (watch_id) do update
  set schema_name = excluded.schema_name, table_name = excluded.table_name;
  if v_old.source <> v_new.source then
    perform groundwell.drop_triggers(v_old);
  end if;
  -- This also locks out writers until we commit, so the backfill misses nothing.
  perform groundwell.create_triggers(v_new);
  v_fault := groundwell.catalog_fault(v_new);
  if v_fault is not null then
    perform groundwell.refuse(
      format('Table %s cannot be watched: %s.', source, v_fault),
      'The role that installed Groundwell must be able to read every row.');
  end if;

  if v_new is distinct from v_old then
    insert into groundwell.changes (watch_id, source_keys)
    select watch_id, array[source_key] from groundwell.documents where watch_id = v_new.id;
  end if;
  perform groundwell.start_comparison(v_new, v_may_be_stale, p_withholds => v_may_be_stale);
  perform groundwell.continue_comparison(v_new, p_until => 'infinity');
  if not groundwell.has_unique_key(v_new) then
    raise warning 'Nothing keeps column % of % unique and not null.',
      quote_ident(v_new.id_column), source
    using hint = 'Rows that share a key are withheld, and rows without one are not indexed.';
  end if;
  if not groundwell.has_scope_index(v_new) then
    raise warning 'Column % of % has no index, so every search will scan the table.',
      quote_ident(scope_column), source
    using hint = format('create index on %s (%I);', source, scope_column);
  end if;
  if not exists (
    select from unnest('{anon,authenticated,service_role}'::name[]) reader
    where has_column_privilege(reader, source, content_column, 'select'))
  then
    raise warning 'No API role can select from %, so no search will find its rows.', source
    using hint = format('grant select on %s to authenticated, service_role;', source);
  end if;
end;
$$;

-- Forgets a watch and all that was indexed from it.
create or replace function groundwell.forget_watch(p_watch_id integer)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_scope_id integer;
  v_scope_ids integer[];
begin
  -- Jobs, then scopes: the order in which a commit locks them.
  perform groundwell.lock_queue();
  perform from groundwell.jobs where watch_id = p_watch_id order by source_key for update;
  v_scope_ids := array(
    select distinct scope_id from groundwell.documents where watch_id = p_watch_id order by 1);
  perform groundwell.lock_scopes(v_scope_ids);
  update groundwell.scopes s
  set document_count = document_count - gone.documents, chunk_count = chunk_count - gone.chunks,
    removed_chunks = removed_chunks + gone.chunks
  from (
    select scope_id, count(*) as documents, sum(chunk_count) as chunks from groundwell.documents
    where watch_id = p_watch_id group by 1) gone
  where s.id = gone.scope_id;
  delete from groundwell.watches where id = p_watch_id;
  delete from groundwell.watch_faults where watch_id = p_watch_id;
  foreach v_scope_id in array v_scope_ids loop
    perform groundwell.prune_scope(v_scope_id);
  end loop;
end;
$$;

create or replace function groundwell.unwatch(source regclass, collection text default null)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_watch groundwell.watches;
begin
  for v_watch in
    select * from groundwell.watches w
    where w.source = unwatch.source and w.collection = coalesce(unwatch.collection, w.collection)
  loop
    -- The index first: the table is locked only from the moment its triggers are dropped.
    perform groundwell.forget_watch(v_watch.id);
    perform groundwell.drop_triggers(v_watch);
  end loop;
end;
$$;
