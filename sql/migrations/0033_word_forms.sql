-- The dictionary holds forms: words as they are written, and their stems. A form's term is its
-- hash, so the term is no longer stored.

delete from groundwell.words as w
where exists (
  select 1 from groundwell.words as other
  where other.scope_id = w.scope_id and other.word = w.word and other.term < w.term
);
alter table groundwell.words drop column term;
alter table groundwell.words add primary key (scope_id, word);

-- What a search needs to know about a healthy watch, worked out in advance. A row counts only while
-- `signature` equals the table's present one; see groundwell.prepare_watches.
create table groundwell.prepared_watches (
  watch_id integer primary key references groundwell.watches on delete cascade,
  signature text not null,
  watched_columns name[] not null,
  scope_type regtype,
  key_sql text not null,
  key_match_sql text not null,
  rows_sql text not null
);

-- A search counts the rows of each scope that were given up on without reading the whole queue.
create index embedding_jobs_given_up on groundwell.embedding_jobs (scope_id, model_id, turn)
where due_at = 'infinity';

-- The most that one call with the anon key may ask for.
alter table groundwell.collections
add column max_anon_query_characters integer not null default 2000,
add column max_anon_hits integer not null default 1200;
