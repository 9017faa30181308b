-- The app under test. A member of a team reads its shared rows and their own. No user may
-- select the column `secret`.

drop schema if exists app cascade;
create schema app;
grant usage on schema app to authenticated, service_role;

create table app.members (team integer, member uuid, primary key (team, member));
grant select on app.members to authenticated;
grant all on app.members to service_role;

create table app.notes (
  id integer primary key,
  team integer not null,
  title text not null,
  body text not null,
  earlier_body text,
  author uuid not null,
  shared boolean not null,
  archived boolean not null,
  priority integer not null,
  secret integer not null default 0
);
create index on app.notes (team);
create table app.files (like app.notes including all);
create table app.messages (like app.notes including all);

-- The history of every row, written in the app's own transactions, so it holds exactly what was
-- committed. One row's entries are in commit order, since each is numbered while that row is
-- locked.
create table app.history (
  place bigint generated always as identity,
  write_no integer not null,
  source text not null,
  deleted boolean not null,
  state jsonb not null
);

create function app.keep_history() returns trigger
language plpgsql security definer
as $$
begin
  insert into app.history (write_no, source, deleted, state)
  values (current_setting('app.write_no')::integer, 'app.' || tg_table_name, tg_op = 'DELETE',
    coalesce(to_jsonb(new), to_jsonb(old)) - 'earlier_body');
  return null;
end;
$$;

create function app.is_member(p_team integer) returns boolean
language sql stable
return exists (
  select 1 from app.members
  where team = p_team and member = auth.uid()
);

create function app.grant_columns(p_table regclass) returns void
language plpgsql
as $$
begin
  execute format('grant select (%s) on %s to authenticated', (
    select string_agg(quote_ident(attname), ', ') from pg_attribute
    where attrelid = p_table and attnum > 0 and not attisdropped and attname <> 'secret'), p_table);
end;
$$;

create function app.protect(p_table regclass) returns void
language plpgsql
as $$
begin
  execute format('create trigger keep_history after insert or update or delete on %1$s
      for each row execute function app.keep_history();
    alter table %1$s enable row level security;
    grant insert, update, delete on %1$s to authenticated, service_role;
    grant select on %1$s to service_role;
    create policy team on %1$s to authenticated
      using (app.is_member(team) and (shared or author = auth.uid())) with check (true)', p_table);
  perform app.grant_columns(p_table);
  -- Expose the columns that searches filter on. `secret` is exposed too, so only its grant protects
  -- it.
  perform groundwell.expose_columns(p_table, '{priority,shared,secret}');
end;
$$;

create trigger keep_history after insert or update or delete on app.members
for each row execute function app.keep_history();
select app.protect('app.notes');
select app.protect('app.files');
select app.protect('app.messages');

-- Schema changes. The first two give a third of the rows a new text in a way that fires no
-- trigger, so they record those rows in the history themselves.
create function app.record_rows(p_table text) returns void
language plpgsql
as $$
begin
  execute format($query$
    insert into app.history (write_no, source, deleted, state)
    select current_setting('app.write_no')::integer, %1$L, false, to_jsonb(t) - 'earlier_body'
    from %1$s t where id %% 3 = 0$query$, p_table);
end;
$$;

create function app.swap_column(p_table text, p_body text) returns void
language plpgsql security definer
as $$
begin
  execute format('alter table %1$s add next_body text, disable trigger keep_history;
    update %1$s set next_body = case when id %% 3 = 0 then %2$L else body end;
    alter table %1$s drop body, enable trigger keep_history;
    alter table %1$s rename next_body to body', p_table, p_body);
  perform app.grant_columns(p_table::regclass);
  perform app.record_rows(p_table);
end;
$$;

create function app.swap_table(p_table text, p_body text) returns void
language plpgsql security definer
as $$
begin
  execute format('lock %1$s;
    create table app.next (like %1$s including all);
    insert into app.next select * from %1$s;
    update app.next set body = %2$L where id %% 3 = 0;
    alter table %1$s rename to %3$I;
    alter table app.next rename to %4$I',
    p_table, p_body, 'retired_' || current_setting('app.write_no'), split_part(p_table, '.', 2));
  perform app.protect(p_table::regclass);
  perform app.record_rows(p_table);
end;
$$;

-- Deletes a third of the rows through a parent table. The history's row trigger still fires for
-- this.
create function app.delete_through_parent(p_table text) returns void
language plpgsql security definer
as $$
begin
  execute format('lock %1$s', p_table);
  if not exists (select from pg_inherits where inhrelid = p_table::regclass) then
    execute format('create table app.%2$I (id integer); alter table %1$s inherit app.%2$I',
      p_table, 'parent_' || current_setting('app.write_no'));
  end if;
  execute format('delete from %s where id %% 3 = 0',
    (select inhparent::regclass from pg_inherits where inhrelid = p_table::regclass));
end;
$$;

-- Lower the size limit of a small view, so that these small tables produce both small and large
-- views.
create or replace function groundwell.small_view_size() returns integer
language sql immutable
set search_path = ''
return 25;
