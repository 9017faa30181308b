-- Who may see and change a contract's rows. Each table is created only if it is missing, and gets
-- its policies and grants in the same step, so a table that the app already had is left as it is.

-- Not exposed by the API. Callers need USAGE because recipes run with their rights.
create schema if not exists groundwell_agency;
revoke all on schema groundwell_agency from public, anon;
grant usage on schema groundwell_agency to authenticated, service_role;

-- The contracts in which the caller has one of these roles. A definer, so that the policies of
-- contract_members can use it without recursing.
create or replace function groundwell_agency.my_contracts(variadic p_roles text[])
returns setof uuid
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  select m.contract_id
  from public.contract_members as m
  where m.user_id = auth.uid() and m.role::text = any(p_roles);
end
$$;

-- The team reads and writes everything. The two conditions give the rows that a client may read
-- and add.
create or replace procedure groundwell_agency.protect(
  p_table regclass,
  p_client_reads text default 'true',
  p_client_adds text default 'false',
  p_contract_column name default 'contract_id'
)
language plpgsql
set search_path = public, extensions, pg_temp
as $$
declare
  has_role constant text := '%I in (select groundwell_agency.my_contracts(%L))';
  team constant text := format(has_role, p_contract_column, 'team');
  client constant text := format(has_role, p_contract_column, 'client');
begin
  execute format(
    $sql$
      alter table %1$s enable row level security;
      revoke all on %1$s from public, anon, authenticated, service_role;
      grant select, insert, update, delete on %1$s to authenticated, service_role;
      create policy members_read on %1$s for select to authenticated using (%2$s or %3$s and %4$s);
      create policy members_add on %1$s for insert to authenticated
        with check (%2$s or %3$s and %5$s);
      create policy team_changes on %1$s for update to authenticated using (%2$s);
      create policy team_deletes on %1$s for delete to authenticated using (%2$s);
    $sql$,
    p_table, team, client, p_client_reads, p_client_adds
  );
end
$$;

-- Which of these columns a table lacks.
create or replace function groundwell_agency.absent_columns(p_table regclass, p_columns text[])
returns text
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select string_agg(wanted, ', ')
  from unnest(array_remove(p_columns, null)) as wanted
  where not exists (select from pg_attribute where attrelid = p_table and attname = wanted)
$$;
