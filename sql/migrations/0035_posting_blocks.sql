-- Short posting lists now share rows. Most terms are in very few chunks, so the header and index
-- entry of a row for each term took more room than the lists. Searches scan the chunks until
-- groundwell.optimize_index has posted them again.

drop table groundwell.postings;
delete from groundwell.segments;
update groundwell.scopes set posted_through = -1;

-- A block: the posting lists of some neighbouring terms of one segment. text/postings.sql describes
-- the format.
create table groundwell.postings (
  first_number bigint not null,
  scope_id integer not null,
  last_term integer not null,
  terms integer[] not null,
  document_counts integer[] not null,
  bounds integer[] not null,
  entries integer[] not null,
  primary key (scope_id, first_number, last_term)
);
-- Compression would gain little, and every search would pay to undo it.
alter table groundwell.postings alter column entries set storage external;
