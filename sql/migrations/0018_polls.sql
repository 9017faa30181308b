-- When a `groundwell serve` process last asked for a collection's work. It is not a column of
-- groundwell.collections, whose row version tells a model switch that nothing has changed.

create table groundwell.polls (
  collection text primary key references groundwell.collections,
  polled_at timestamptz not null
);
