"""A fictional CRM, whose rows have columns of many types and whose policies hide some of them."""

MEMBER = "00000000-0000-4000-8000-0000000000c1"
OUTSIDER = "00000000-0000-4000-8000-0000000000c2"

SCHEMA = f"""
create type stage as enum ('open', 'won', 'lost');
create table members (team int, user_id uuid);
insert into members values (1, '{MEMBER}'), (2, '{MEMBER}');
create table companies (id int primary key, city text, is_private boolean, revenue int);
create table deals (
  id int primary key, team int, name text, body text, stage stage, amount numeric, seats int,
  code char(3), tags text[], details jsonb, closed_at timestamptz, is_hot boolean, place point,
  "odd ""name"" %s" text, margin int, company_id int references companies);
create table remarks (
  id int primary key, team int, name text, body text, mood text,
  from_id int references companies, to_id int references companies);

alter table companies enable row level security;
alter table deals enable row level security;
alter table remarks enable row level security;
create policy visible on companies for select using (not is_private);
create policy visible on deals for select
  using (id % 7 <> 0 and team in (select team from members where user_id = (select auth.uid())));
create policy visible on remarks for select
  using (team in (select team from members where user_id = (select auth.uid())));
revoke all on companies, deals, remarks from anon, authenticated;
grant select on members, remarks to authenticated;
grant select (id, city) on companies to authenticated;
grant select (
  id, team, name, body, stage, amount, seats, code, tags, details, closed_at, is_hot, place,
  "odd ""name"" %s", company_id) on deals to authenticated;
grant select on companies, deals, remarks to service_role;

insert into companies values
  (1, 'Oslo', false, 1), (2, 'Lima', false, 2), (3, 'Oslo', true, 3), (4, null, false, 4);
select groundwell.watch('deals', 'knowledge', 'team', 'body', title_column => 'name');
select groundwell.watch('remarks', 'knowledge', 'team', 'body', title_column => 'name');
"""

ROWS = """
insert into deals
select n, n % 3 + 1, 'Deal ' || n, 'Renewal number ' || n || repeat(' soon', n % 5),
  (array['open', 'won', 'lost', null])[n % 4 + 1]::stage, nullif(n % 11, 0) * 100.5,
  nullif(n % 5, 0), (array['ab', 'abc', null])[n / 2 % 3 + 1],
  case when n % 13 > 0 then (array['x', 'y', 'a "b", c'])[1 + n % 2:n / 3 % 4] end,
  case when n % 8 > 0 then jsonb_build_object('tier', n / 5 % 3) end,
  timestamptz '2026-01-01Z' + nullif(n % 6, 0) * interval '20 days', nullif(n / 4 % 3, 2) = 1,
  null, (array['it''s', '$1; --'])[n / 7 % 2 + 1], n, nullif(n / 2 % 5, 0)
from generate_series(1, 240) n;
insert into remarks select n, n, 'Remark ' || n, 'A renewal call with team ' || n, 'calm'
from generate_series(1, 3) n;
"""
