-- The app under test. A member of a team reads its shared rows and their own.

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
  shared boolean not null
);
create index on app.notes (team);
create table app.files (like app.notes including all);

-- Written in the app's transactions, so it holds exactly what was committed. One row's entries
-- are in commit order, since each is numbered while that row is locked.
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

do $$
declare
  v_table text;
begin
  foreach v_table in array array['app.members', 'app.notes', 'app.files'] loop
    execute format('create trigger keep_history after insert or update or delete on %s
      for each row execute function app.keep_history()', v_table);
    continue when v_table = 'app.members';
    execute format('alter table %1$s enable row level security;
      grant select, insert, update, delete on %1$s to authenticated, service_role;
      create policy team on %1$s to authenticated
        using (app.is_member(team) and (shared or author = auth.uid())) with check (true)', v_table);
  end loop;
end;
$$;
