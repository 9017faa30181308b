-- The limits of match_rows: how many matches of a query it counts, how many rows of an empty one,
-- and how far it pages.
alter table groundwell.collections
add column max_counted_matches integer not null default 10000,
add column max_counted_rows integer not null default 100000,
add column max_offset integer not null default 1000;
