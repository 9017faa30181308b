-- Four fictional apps, each in a shape that open-source Supabase apps have.

-- An app's own table, which is not Groundwell's table of that name.
create table projects (id integer primary key, due date);
insert into projects values (1, null);

-- A CRM with no tenants. Every signed-in user reads every row.
create table contacts (id bigint primary key, first_name text, last_name text, notes text);
create table deals (
  id bigint primary key, title text, stage text, body text, archived_at timestamptz -- noqa: RF04
);
create table deal_notes (id bigint primary key, deal_id bigint references deals, body text);
create policy signed_in on contacts for select to authenticated using (true);
create policy signed_in on deals for select to authenticated using (true);
create policy signed_in on deal_notes for select to authenticated using (true);

insert into contacts values (1, 'Sample', 'Baker', 'Wants new tills.');
insert into deals values
(1, 'Forty tills', 'won', null, null),
(2, 'Support', 'open', 'A year of support for the tills.', null),
(3, 'Old tills', 'won', null, now());
insert into deal_notes values (1, 1, 'The tills ship in May.'), (2, 2, 'The tills cost too much.');

-- Teams, in a schema of their own, whose members are known to a definer function.
create schema teams;
grant usage on schema teams to authenticated, service_role;
create table teams.accounts (id integer primary key, slug text);
create table teams.members (account_id integer references teams.accounts, user_id uuid);
create function teams.mine() returns setof integer
language sql stable security definer
as 'select account_id from teams.members where user_id = auth.uid()';
create table teams.posts (
  id integer primary key, account_id integer not null references teams.accounts, body text
);
create index on teams.posts (account_id);
create policy of_members on teams.posts for select using (account_id in (select teams.mine()));

insert into teams.accounts values (1), (2), (3);
insert into teams.members values
(1, '00000000-0000-4000-8000-00000000000a'), (2, '00000000-0000-4000-8000-00000000000a');
insert into teams.posts values
(1, 1, 'The launch is in May.'), (2, 2, 'Our launch slips.'), (3, 3, 'A secret launch.');

-- Files that are cut into items, which are their owner's unless the file is shared.
create table files (id integer primary key, user_id uuid, sharing text, name text);
create table file_items (
  id integer primary key, file_id integer references files, user_id uuid, content text
);
create policy own_or_shared on files for select
using (user_id = auth.uid() or sharing <> 'private');
create policy with_the_file on file_items for select
using (file_id in (select f.id from files as f));

insert into files values
(1, '00000000-0000-4000-8000-00000000000a', 'private', 'lease.txt'),
(2, '00000000-0000-4000-8000-00000000000b', 'public', 'handbook.txt'),
(3, '00000000-0000-4000-8000-00000000000b', 'private', 'pay.txt');
insert into file_items values
(1, 1, null, 'The rent is 900.'), (2, 2, null, 'Rent a car.'), (3, 3, null, 'A rent allowance.');

-- Channels, whose messages are short and have no title.
create table channels (id bigint primary key, slug text);
create table messages (
  id bigint primary key,
  channel_id bigint not null references channels,
  user_id uuid,
  message text,
  inserted_at timestamptz not null default now()
);
create policy signed_in on channels for select to authenticated using (true);
create policy signed_in on messages for select to authenticated using (true);

insert into channels values (1, 'general'), (2, 'random');
insert into messages (id, channel_id, message) values
(1, 1, 'Which region do we deploy to?'), (2, 2, 'Lunch?'), (3, 1, 'Frankfurt');

alter table contacts enable row level security;
alter table deals enable row level security;
alter table deal_notes enable row level security;
alter table teams.posts enable row level security;
alter table files enable row level security;
alter table file_items enable row level security;
alter table channels enable row level security;
alter table messages enable row level security;
grant select on contacts, deals, deal_notes, teams.posts, files, file_items, channels, messages
to authenticated, service_role;
