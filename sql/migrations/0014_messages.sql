-- A message is ranked and shown with its neighbours, so its place in its thread is indexed here.
-- The app's table needs no index for that.

alter table groundwell.documents
-- A hash of the watch, the scope and the thread column. Null for a row that is in no thread.
add column thread uuid,
-- Orders the messages of one date.
add column sort_key text collate "C";

create index documents_thread on groundwell.documents (
  thread, coalesce(document_date, '-infinity'), sort_key
) where thread is not null;

-- A message that stands `distance` places after a matching one, or before it if negative.
create type groundwell.neighbour as (
  match_id bigint,
  document_id bigint,
  distance integer
);

-- noqa: disable=LT01
alter type groundwell.retrieval add attribute neighbours groundwell.neighbour[];

-- A window that a retriever found.
create type groundwell.window_match as (
  document_id bigint,
  ordinal integer,
  windows_before integer,
  windows_after integer,
  -- Its BM25, divided by the query's total weight.
  words double precision,
  closeness double precision
);

-- A window's score with each signal's share of it, as groundwell.score_windows describes them.
create type groundwell.scored_window as (
  document_id bigint,
  ordinal integer,
  windows_before integer,
  windows_after integer,
  is_match boolean,
  score double precision,
  keyword double precision,
  vector double precision,
  nearby double precision,
  fullness double precision,
  thread double precision,
  recency double precision
);
