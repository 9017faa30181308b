-- An app with many small rows: uuid keys, and a policy that asks for membership of a team.

create table public.members (team uuid, member uuid, primary key (member, team));
create table public.tickets (
  id uuid primary key default gen_random_uuid(),
  team uuid not null,
  body text not null,
  -- Uniform in 0..1, for filters and policies that pass a chosen share.
  lot real not null default random()
);
create index on public.tickets (team);
alter table public.tickets enable row level security;
grant select on public.members, public.tickets to authenticated, service_role;

create function public.is_member(p_team uuid) returns boolean
language sql stable security definer
set search_path = ''
return exists (
  select 1 from public.members
  where team = p_team and member = auth.uid()
);

create policy membership on public.tickets to authenticated using (team in (
  select m.team from public.members as m
  where m.member = (select auth.uid())
));
