-- groundwell.watch and groundwell.unwatch, and the same two for a Storage bucket.

create or replace function groundwell.store_watch(p_watch groundwell.watches)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  insert into groundwell.watches overriding system value select p_watch.*
  on conflict (id) do update set (
    source, key_columns, scope_column, content_columns, title_column, date_column, source_type,
    source_type_column, storage_bucket, version_column, condition, condition_sql,
    condition_columns, thread_column, author_column, language, scope_folder
  ) = (
    p_watch.source, p_watch.key_columns, p_watch.scope_column, p_watch.content_columns,
    p_watch.title_column, p_watch.date_column, p_watch.source_type, p_watch.source_type_column,
    p_watch.storage_bucket, p_watch.version_column, p_watch.condition, p_watch.condition_sql,
    p_watch.condition_columns, p_watch.thread_column, p_watch.author_column, p_watch.language,
    p_watch.scope_folder);
  insert into groundwell.watch_states (watch_id, schema_name, table_name)
  select p_watch.id, n.nspname, c.relname
  from pg_class c join pg_namespace n on n.oid = c.relnamespace where c.oid = p_watch.source
  on conflict (watch_id) do update
  set schema_name = excluded.schema_name, table_name = excluded.table_name;
end;
$$;

-- Creates p_watch, or replaces the existing watch of the same table or bucket.
create or replace function groundwell.start_watch(p_watch groundwell.watches)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_old groundwell.watches;
  v_may_be_stale boolean;
  v_fault text;
begin
  perform groundwell.collection_named(p_watch.collection);
  select * into p_watch.condition_sql, p_watch.condition_columns
  from groundwell.compile_condition(p_watch.source, p_watch.condition);
  perform groundwell.check_watch(p_watch);
  select * into v_old from groundwell.watches w
  where w.collection = p_watch.collection and p_watch.source in (w.source, groundwell.successor(w))
    and w.is_bucket = p_watch.is_bucket
    and (not w.is_bucket or w.storage_bucket = p_watch.storage_bucket);
  perform from groundwell.watch_states where watch_id = v_old.id for update;
  p_watch.id := coalesce(v_old.id, nextval(pg_get_serial_sequence('groundwell.watches', 'id')));
  v_may_be_stale := v_old.id is not null and groundwell.watch_fault(v_old) is not null;

  perform groundwell.store_watch(p_watch);
  if (v_old.source, v_old.storage_bucket) is distinct from (p_watch.source, p_watch.storage_bucket)
  then
    perform groundwell.drop_triggers(p_watch.id);
  end if;
  -- Creating the triggers also blocks writers until we commit, so the backfill below misses no row.
  perform groundwell.create_triggers(p_watch);
  v_fault := groundwell.catalog_fault(p_watch);
  if v_fault is not null then
    perform groundwell.refuse(
      format('Table %s cannot be watched: %s.', p_watch.source, v_fault),
      'The role that installed Groundwell must be able to read every row.');
  end if;

  if v_old.language <> p_watch.language then
    perform groundwell.outdate_terms(p_watch.collection, p_watch.id);
  end if;
  if v_old.id is not null and p_watch is distinct from v_old then
    if to_jsonb(p_watch) - 'language' <> to_jsonb(v_old) - 'language' then
      perform groundwell.log_known_keys(p_watch.id);
      -- Wake a worker here. The comparison below skips rows that are already logged, so it would
      -- not.
      perform groundwell.wake(p_watch.collection);
    end if;
    v_old.source := p_watch.source;
    if p_watch is distinct from v_old then
      raise warning 'This replaces %.', groundwell.watch_call(v_old)
      using hint = 'A table or bucket has one watch in each collection. To search several '
        'columns, name them all in content_columns.';
    end if;
  end if;
  perform groundwell.start_comparison(p_watch, v_may_be_stale, p_withholds => v_may_be_stale);
  perform groundwell.continue_comparison(p_watch, p_until => 'infinity');
  perform groundwell.prepare_watches();
  perform groundwell.warn_about(p_watch);
end;
$$;

create or replace function groundwell.watch(
  source regclass,
  collection text default 'knowledge',
  scope_column name default null,
  content_column name default null,
  title_column name default null,
  id_column name default null,
  date_column name default null,
  source_type text default null,
  source_type_column name default null,
  storage_bucket text default null,
  version_column name default null,
  content_columns text[] default null,
  condition text default null,
  thread_column name default null,
  author_column name default null,
  language text default 'english'
)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_watch groundwell.watches;
begin
  perform groundwell.check_table(source);
  v_watch.source := source;
  v_watch.collection := collection;
  v_watch.key_columns := groundwell.choose_key(source, id_column);
  v_watch.scope_column := scope_column;
  v_watch.content_columns := groundwell.choose_content(source, content_column, content_columns);
  v_watch.title_column := title_column;
  v_watch.date_column := date_column;
  v_watch.source_type := source_type;
  v_watch.source_type_column := source_type_column;
  v_watch.storage_bucket := storage_bucket;
  v_watch.version_column := version_column;
  v_watch.condition := condition;
  v_watch.thread_column := thread_column;
  v_watch.author_column := author_column;
  v_watch.language := lower(language);
  v_watch.is_bucket := false;
  perform groundwell.start_watch(v_watch);
end;
$$;

-- Watches a bucket as a watch on storage.objects, so that Storage's own policies decide access. An
-- overwrite changes the row's `version`, which makes it be indexed again.
create or replace function groundwell.watch_bucket(
  bucket text,
  collection text default 'knowledge',
  scope_folder integer default null,
  condition text default null,
  source_type text default null,
  language text default 'english'
)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_watch groundwell.watches;
begin
  if not exists (select from storage.buckets where id = bucket) then
    perform groundwell.refuse(format('Storage has no bucket %L.', left(bucket, 100)), (
      select coalesce('Its buckets are ' || string_agg(quote_literal(id), ', ' order by id) || '.',
        'Create it first.')
      from storage.buckets));
  elsif scope_folder < 1 then
    perform groundwell.refuse('scope_folder counts from 1.', 'For ''team/report.pdf'', give 1.');
  end if;
  v_watch.source := 'storage.objects';
  v_watch.collection := collection;
  v_watch.key_columns := '{id}';
  v_watch.scope_column := case when scope_folder is not null then 'name' end;
  v_watch.scope_folder := scope_folder;
  v_watch.content_columns := '{name}';
  v_watch.title_column := 'name';
  v_watch.date_column := 'updated_at';
  v_watch.source_type := coalesce(source_type, bucket);
  v_watch.storage_bucket := bucket;
  v_watch.version_column := 'version';
  v_watch.condition := condition;
  v_watch.language := lower(language);
  v_watch.is_bucket := true;
  perform groundwell.start_watch(v_watch);
end;
$$;

create or replace function groundwell.unwatch(source regclass, collection text default null)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.forget_watch(w.id) from groundwell.watches w
  where w.source = unwatch.source and w.collection = coalesce(unwatch.collection, w.collection);
end;
$$;

create or replace function groundwell.unwatch_bucket(bucket text, collection text default null)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.forget_watch(w.id) from groundwell.watches w
  where w.is_bucket and w.storage_bucket = bucket
    and w.collection = coalesce(unwatch_bucket.collection, w.collection);
end;
$$;
