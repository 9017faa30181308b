-- The limits of match_rows: how many rows it counts, and how far it pages.
alter table groundwell.collections
add column max_counted_rows integer not null default 100000,
add column max_offset integer not null default 1000;
