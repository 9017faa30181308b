-- Each watch has a trigger function of its own, with the column names written into it, so that
-- PostgreSQL plans its statements once for each connection. A PL/pgSQL body creates no dependency,
-- so the app can still drop, rename or retype any column.

create or replace function groundwell.trigger_function(p_watch_id integer)
returns text
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select 'groundwell.log_changes_' || p_watch_id $$;

-- SQL for whether an update changed a watched column. It compares bytes, not values: json has no
-- equality, and a collation may call different texts equal. A value that is stored out of line and
-- still has its TOAST id is unchanged, so it is not read.
create or replace function groundwell.changed_sql(p_watch groundwell.watches)
returns text
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select format('record_image_ne(row(%s), row(%s))',
    string_agg(format(image, old_sql, new_sql), ', ' order by watched),
    string_agg(format(image, new_sql, old_sql), ', ' order by watched))
  from (
    select distinct watched, groundwell.column_sql(watched, 'old') as old_sql,
      groundwell.column_sql(watched, 'new') as new_sql,
      case when a.attlen > 0 then '%s' else
        'case when pg_column_toast_chunk_id(%1$s) = pg_column_toast_chunk_id(%2$s) '
        'then null else %1$s end' end as image
    from unnest(groundwell.watched_columns(p_watch)) watched
    left join pg_attribute a on a.attrelid = p_watch.source and a.attname = watched
  ) images
$$;

-- The body of a watch's trigger function. A renamed column or a locked log must not fail the app's
-- write, so it reads the columns and locks the log inside an exception block. It inserts into the
-- log after that block: a subtransaction that writes takes an id, and over 64 of those in one
-- transaction slow down every snapshot in the database.
create or replace function groundwell.trigger_body(p_watch groundwell.watches)
returns text
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select format($body$
declare
  v_keys text[];
  v_scope text;
  v_has_more_rows boolean;
  v_has_keys boolean := false;
begin%11$s
  begin
    if tg_level = 'ROW' then
      if tg_op = 'UPDATE' then
        if not %2$s then
          return null;
        end if;
      end if;
      v_keys := array_remove(array[%3$s, nullif(%4$s collate "C", %3$s)], null);
      v_scope := case tg_op when 'DELETE' then %6$s else %5$s end::text;
    elsif tg_op = 'TRUNCATE' then
      lock table groundwell.documents, groundwell.jobs in access share mode nowait;
    else
      select array_remove(array[%7$s], null), %8$s::text, exists (table written_rows offset 1)
      into v_keys, v_scope, v_has_more_rows from written_rows t;
      if not found then
        return null;
      end if;
    end if;
    v_has_keys := true;
    lock table groundwell.changes in row exclusive mode nowait;
  exception when others then
    if not (v_has_keys and groundwell.wait_for_change_log(%1$s)) then
      perform groundwell.note_unlogged_write(%1$s);
      return null;
    end if;
  end;

  if v_has_more_rows then
    -- Log 40 keys to a row, so that even uuids fit without being compressed or moved to TOAST.
    insert into groundwell.changes (watch_id, source_keys, scope_key)
    select %1$s, array_agg(source_key), scope_key
    from (
      select %7$s, %8$s::text collate "C", row_number() over () / 40 from written_rows t
    ) numbered (source_key, scope_key, batch)
    where source_key is not null group by batch, scope_key;
  elsif v_keys is not null then
    insert into groundwell.changes (watch_id, source_keys, scope_key)
    values (%1$s, v_keys, v_scope);
  else
    perform groundwell.log_known_keys(%1$s);
  end if;
  if %9$s then
    perform groundwell.wake_for_write(%10$L);
  end if;
  return null;
end;
$body$,
    p_watch.id, groundwell.changed_sql(p_watch),
    groundwell.key_sql(p_watch, 'new'), groundwell.key_sql(p_watch, 'old'),
    groundwell.scope_sql(p_watch, 'new'), groundwell.scope_sql(p_watch, 'old'),
    groundwell.key_sql(p_watch), groundwell.scope_sql(p_watch),
    groundwell.wake_is_due_sql(p_watch.collection), p_watch.collection,
    groundwell.object_trigger_sql(p_watch))
$$;

-- Creates or replaces a watch's trigger function, without locking the table. Replacing it also
-- discards its cached plans, which is needed after a column has changed its type.
create or replace function groundwell.write_trigger_function(p_watch groundwell.watches)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  execute format(
    'create or replace function %1$s() returns trigger language plpgsql volatile security definer
    set search_path = public, extensions, pg_temp set jit = off as %2$L;
    alter function %1$s owner to %3$s;
    revoke all on function %1$s from public',
    groundwell.trigger_function(p_watch.id), groundwell.trigger_body(p_watch),
    (select nspowner::regrole from pg_namespace where nspname = 'groundwell'));
end;
$$;

-- Adds the trigger on storage.objects for a watch with storage_bucket. Its argument tells the
-- shared trigger function that the row is a Storage object.
create or replace function groundwell.create_object_trigger(p_watch groundwell.watches)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  if groundwell.names_objects(p_watch) then
    execute format(
      'create or replace trigger %I after insert or update or delete on storage.objects
      for each row execute function %s(''object'')',
      'groundwell_objects_' || p_watch.id, groundwell.trigger_function(p_watch.id));
  end if;
end;
$$;

-- Inserts and deletes are logged once for each statement where that misses nothing. Updates are
-- logged by row, which is cheaper than pairing a statement's old rows with its new ones.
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
  perform groundwell.write_trigger_function(p_watch);
  foreach v_event in array array['insert', 'update', 'delete', 'truncate'] loop
    v_name := groundwell.trigger_prefix(p_watch) || v_event;
    execute format(
      'create or replace trigger %I after %s on %s %s execute function %s()',
      v_name, v_event, p_watch.source,
      case
        when v_event = 'truncate' then ''
        when v_event = 'update' or v_by_row then 'for each row'
        when v_event = 'insert' then 'referencing new table as written_rows'
        else 'referencing old table as written_rows'
      end,
      groundwell.trigger_function(p_watch.id));
    -- Make the trigger fire under session_replication_role = replica too, which bulk loads often
    -- set.
    if pg_has_role((select relowner from pg_class where oid = p_watch.source), 'usage') then
      execute format('alter table %s enable always trigger %I', p_watch.source, v_name);
    end if;
  end loop;
  perform groundwell.create_object_trigger(p_watch);
end;
$$;

-- Drops a watch's trigger function with CASCADE, which removes its triggers too. DROP TRIGGER would
-- require owning the table, and storage.objects belongs to another role.
create or replace function groundwell.drop_triggers(p_watch_id integer)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
set client_min_messages = warning
as $$
begin
  execute format('drop function if exists %s cascade', groundwell.trigger_function(p_watch_id));
end;
$$;
