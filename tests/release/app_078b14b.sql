-- The kinds of watch that the second release added. The rows are invented.

create table public.chat (
  room_id bigint not null,
  number bigint not null,
  sender text not null,
  body text not null,
  sent_at timestamptz not null default '2026-01-01',
  is_hidden boolean not null default false,
  primary key (room_id, number)
);
insert into public.chat (room_id, number, sender, body, is_hidden) values
(5, 1, 'Baker', 'Is the fictional mixer fixed?', false),
(5, 2, 'Fitter', 'Yes, with a fictional belt.', false),
(5, 3, 'Baker', 'A fictional mixer, withdrawn.', true);
select groundwell.watch(
  source => 'public.chat', scope_column => 'room_id', content_column => 'body',
  date_column => 'sent_at', thread_column => 'room_id', author_column => 'sender',
  condition => 'not is_hidden'
);

create table public.parts (
  id bigint primary key, shop_id bigint not null, part_name text not null, notes text not null
);
create index on public.parts (shop_id);
insert into public.parts values (1, 6, 'Riemen', 'Passt in kleine Öfen'), (2, 6, 'Haken', 'Stahl');
select groundwell.watch(
  source => 'public.parts', scope_column => 'shop_id', title_column => 'part_name',
  content_columns => '{part_name, notes}', language => 'german'
);

grant select on public.chat, public.parts to service_role;
select groundwell.define_agent('support', 'Answer from the tickets.');
