-- A fictional furniture shop. Everyone sees its range, and each user also sees the pieces that
-- were made to their order.

create table public.products (
  id bigint generated always as identity primary key,
  name text not null,
  description text not null,
  category text not null,
  materials text[] not null,
  price integer not null,
  ordered_by uuid
);
alter table public.products enable row level security;
create policy in_the_range_or_own on public.products for select
using (ordered_by is null or ordered_by = (select auth.uid()));
grant select on public.products to anon, authenticated, service_role;

insert into public.products (name, description, category, materials, price)
select
  woods.wood || ' ' || pieces.piece as name,
  pieces.about || ' ' || woods.about as description,
  pieces.category,
  array_remove(array[woods.wood, pieces.trimming], null) as materials,
  round(pieces.price * woods.factor) as price
from (
  values
  ('stool', 'Seating', null, 45, 'Three splayed legs and a dished seat.'),
  ('bench', 'Seating', 'Steel', 160, 'Seats three at the table or in the hall.'),
  ('armchair', 'Seating', 'Wool', 420, 'A deep seat with a woven wool cushion.'),
  ('dining chair', 'Seating', 'Cane', 130, 'Stackable, with a hand-woven cane seat.'),
  ('dining table', 'Tables', null, 780, 'Seats six, or eight with the leaf.'),
  ('side table', 'Tables', 'Brass', 110, 'A round top, just wide enough for a lamp and a book.'),
  ('desk', 'Tables', 'Steel', 390, 'Two drawers, and a tray that hides the cables.'),
  ('bookcase', 'Storage', null, 310, 'Five shelves, four of them adjustable.'),
  ('shoe rack', 'Storage', 'Steel', 70, 'Holds twelve pairs, under a lid that is also a seat.'),
  ('wardrobe', 'Storage', 'Brass', 950, 'A rail and three shelves behind sliding doors.'),
  ('floor lamp', 'Lighting', 'Linen', 140, 'A tripod with a linen shade and a dimmer.'),
  ('desk lamp', 'Lighting', 'Brass', 65, 'A jointed arm that stays where you put it.')
) as pieces (piece, category, trimming, price, about)
cross join (
  values
  ('Oak', 1.0, 'Solid oak, finished with linseed oil.'),
  ('Walnut', 1.4, 'Dark walnut, waxed by hand.'),
  ('Ash', 0.9, 'Pale ash with a soap finish.'),
  ('Pine', 0.6, 'Knotty pine, left bare for you to paint.')
) as woods (wood, factor, about)
order by md5(woods.wood || pieces.piece);

insert into public.products (name, description, category, materials, price, ordered_by) values
(
  'Oak window seat', 'Made to measure for a bay window, with storage below.', 'Made to order',
  '{Oak,Wool}', 1250, '00000000-0000-4000-8000-000000000001'
),
(
  'Cherry piano stool', 'Made to measure, with a leather seat.', 'Made to order',
  '{Cherry,Leather}', 340, '00000000-0000-4000-8000-000000000002'
);

select groundwell.watch('public.products', content_column => 'description', title_column => 'name');
