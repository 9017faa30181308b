-- The engine's tables. No foreign key points at an app's table, so indexing never blocks it.

create schema if not exists groundwell;
create schema if not exists extensions;
create extension if not exists vector with schema extensions;
create extension if not exists pgcrypto with schema extensions;

set local search_path = public, extensions, pg_temp;

create table groundwell.models (
  id smallint generated always as identity primary key,
  spec text not null unique,
  dimensions integer not null check (dimensions between 1 and 4000),
  -- While a provider fails, every worker holds off until retry_at.
  error text,
  failures integer not null default 0,
  retry_at timestamptz not null default '-infinity'
);

create table groundwell.collections (
  name text primary key,
  worker_url text,
  model_id smallint references groundwell.models,
  -- Being filled in the background; it takes over when it is complete.
  next_model_id smallint references groundwell.models,
  max_workers integer not null default 4 check (max_workers > 0),
  chunker_version integer not null default 0,
  -- Limits on the match_* RPCs, which a browser can call without passing a function.
  max_limit integer not null default 200,
  max_query_characters integer not null default 20000
);
create index collections_model on groundwell.collections (model_id);
create index collections_next_model on groundwell.collections (next_model_id);
insert into groundwell.collections (name) values ('code'), ('knowledge');

-- Apart from collections, whose row is locked before the scopes and this one after them.
create table groundwell.tokens_embedded (
  collection text primary key references groundwell.collections,
  tokens bigint not null
);

-- When each collection last woke a worker, for a write and for a backlog. Unlike a row, a sequence
-- makes no writer wait.
create sequence groundwell.code_wake_clock;
create sequence groundwell.knowledge_wake_clock;
create sequence groundwell.code_help_clock;
create sequence groundwell.knowledge_help_clock;
create sequence groundwell.job_versions;

-- A regclass and column names, because OIDs and column numbers change on restore.
create table groundwell.watches (
  id integer generated always as identity primary key,
  collection text not null references groundwell.collections,
  source regclass not null,
  id_column name not null,
  scope_column name not null,
  content_column name not null,
  title_column name,
  date_column name,
  source_type text,
  source_type_column name,
  storage_bucket text,
  unique (collection, source)
);

-- Triggers only append, here and to changes, and with no key to check or lock.
create table groundwell.watch_faults (
  watch_id integer not null,
  message text not null
);

-- Several keys to a row, since a row for each would cost a bulk write half as much again.
create table groundwell.changes (
  changed_at timestamptz not null default statement_timestamp(),
  watch_id integer not null,
  source_keys text[] collate "C" not null check (array_position(source_keys, null) is null),
  scope_key text collate "C"
);

create table groundwell.jobs (
  watch_id integer not null references groundwell.watches on delete cascade,
  source_key text collate "C" not null,
  -- For taking turns only: the row's real scope is read with its content.
  scope_key text collate "C" not null,
  collection text not null,
  -- New with every change and every claim, so only the latest reader of the row can commit.
  version bigint not null,
  -- Place in the queue. Scopes take turns, so one tenant's import cannot starve another's edit.
  turn bigint not null,
  -- False when the row is unchanged and its present chunks may go on serving.
  withholds boolean not null default true,
  queued_at timestamptz not null,
  lease uuid,
  -- When the lease ends or, without one, when the next attempt is due.
  due_at timestamptz not null default '-infinity',
  attempts integer not null default 0,
  error text,
  primary key (watch_id, source_key)
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);
create index jobs_queue on groundwell.jobs (collection, turn);
create index jobs_scope on groundwell.jobs (collection, scope_key, turn);
create index jobs_leased on groundwell.jobs (lease) where lease is not null;

-- Whoever changes a scope's chunks, vectors or statistics locks this row first.
create table groundwell.scopes (
  id integer generated always as identity primary key,
  collection text not null references groundwell.collections,
  scope_key text collate "C" not null,
  -- The counts that term_statistics was built from, and the chunks changed since.
  counted_chunks integer not null default 0,
  counted_documents integer not null default 0,
  churn integer not null default 0,
  -- Unused vectors are kept until then, so that a revert or a branch switch costs nothing.
  prune_at timestamptz,
  unique (collection, scope_key)
);

create table groundwell.documents (
  id bigint generated always as identity primary key,
  watch_id integer not null references groundwell.watches on delete cascade,
  source_key text collate "C" not null,
  scope_id integer not null references groundwell.scopes,
  state text not null check (state in ('indexed', 'skipped', 'failed')),
  reason text,
  title text not null,
  source_type text,
  document_date timestamptz,
  language text,
  file_role text not null default 'source',
  chunk_count integer not null default 0,
  -- These two let reconciliation find writes that fired no trigger.
  fingerprint uuid,
  row_version bigint,
  chunker_version integer not null,
  changed_at timestamptz not null,
  indexed_at timestamptz not null default now(),
  unique (watch_id, source_key)
);
create index documents_scope on groundwell.documents (scope_id);

-- BM25 term weights of a whole document, by field.
create table groundwell.document_terms (
  document_id bigint primary key references groundwell.documents on delete cascade,
  title sparsevec not null,
  symbols sparsevec not null,
  body sparsevec not null
);

-- Narrow, because a keyword search scans it.
create table groundwell.chunks (
  document_id bigint not null references groundwell.documents on delete cascade,
  ordinal integer not null,
  scope_id integer not null,
  start_offset integer not null,
  end_offset integer not null,
  -- In the same section and page: a match also counts for these neighbours.
  windows_before integer not null default 0,
  windows_after integer not null default 0,
  -- Of the text that is embedded; null for a chunk of white space.
  text_hash uuid,
  terms sparsevec not null,
  primary key (document_id, ordinal)
);
alter table groundwell.chunks alter column terms set storage main;
create index chunks_text on groundwell.chunks (scope_id, text_hash);

-- Each term with its scope, so that a look-up never reads another tenant's entries. It is defined
-- here, and not with the routines, because it cannot change while the index stands.
create function groundwell.term_keys(p_scope_id integer, p_weights sparsevec)
returns bigint[]
language plpgsql immutable strict parallel safe
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select (p_scope_id::bigint << 32) + split_part(pair, ':', 1)::integer
    from string_to_table(substr(split_part(p_weights::text, '}', 1), 2), ',') pair);
end;
$$;
-- Every search reads all the entries that are pending, so few may be.
create index chunks_terms on groundwell.chunks using gin (groundwell.term_keys(scope_id, terms))
with (gin_pending_list_limit = 1024);
alter index groundwell.chunks_terms alter column 1 set statistics 0;

-- A document's chunks tile its text, so joining them in order gives the whole of it.
create table groundwell.chunk_texts (
  document_id bigint not null references groundwell.documents on delete cascade,
  ordinal integer not null,
  start_line integer not null,
  end_line integer not null,
  page integer,
  seconds double precision,
  speaker text,
  heading text,
  context text not null,
  content text not null,
  primary key (document_id, ordinal)
);

-- noqa: disable=LT01
create type groundwell.entity as (
  ordinal integer,
  line_number integer,
  end_line integer,
  entity_type text,
  name text,
  qualified_name text,
  signature text,
  docstring text,
  keywords text[],
  used_names text[],
  details jsonb
);
-- noqa: enable=LT01

-- Neighbouring definitions share most of their words, so together they compress to a third. The
-- other columns say which batch to open.
create table groundwell.entity_batches (
  document_id bigint not null references groundwell.documents on delete cascade,
  first_ordinal integer not null,
  first_line integer not null,
  last_line integer not null,
  entity_types text[] not null,
  name_keys bigint[] not null,
  entities groundwell.entity[] not null,
  primary key (document_id, first_ordinal)
);
create index entity_batches_names on groundwell.entity_batches using gin (name_keys)
with (gin_pending_list_limit = 64);
do $$
begin
  alter table groundwell.entity_batches alter column entities set compression lz4;
exception when feature_not_supported then
  -- The default compresses as well, but is slower to read.
  null;
end;
$$;

-- A snapshot, since live counters deadlock. Terms found in one chunk alone are left out. They share
-- 256 rows, because each rebuild leaves the old rows behind until a vacuum.
create table groundwell.term_statistics (
  scope_id integer not null references groundwell.scopes on delete cascade,
  bucket integer not null,
  terms integer[] not null,
  chunks integer[] not null,
  documents integer[] not null,
  primary key (scope_id, bucket)
);

-- Keyed by text, so unchanged text is embedded once; and by model, so two can coexist.
create table groundwell.vectors (
  text_hash uuid not null,
  scope_id integer not null,
  model_id smallint not null,
  embedding halfvec not null,
  primary key (scope_id, model_id, text_hash)
);
alter table groundwell.vectors alter column embedding set storage main;

-- Only large scopes have a centre, the mean of their first vectors, and signs: on which side of it
-- each vector lies, in each dimension.
create table groundwell.centres (
  scope_id integer not null references groundwell.scopes on delete cascade,
  model_id smallint not null,
  vector_count integer not null,
  centre halfvec not null,
  primary key (scope_id, model_id)
);

create table groundwell.signs (
  text_hash uuid not null,
  scope_id integer not null,
  model_id smallint not null,
  bits bit varying not null
);
alter table groundwell.signs alter column bits set storage plain;
create index signs_scope on groundwell.signs (scope_id, model_id);
-- A random sixty-fourth, from which a search learns how near is near.
create index signs_sample on groundwell.signs (scope_id, model_id)
where text_hash < '04000000-0000-0000-0000-000000000000';

create table groundwell.embedding_jobs (
  scope_id integer not null,
  model_id smallint not null,
  text_hash uuid not null,
  collection text not null,
  turn bigint not null,
  lease uuid,
  -- As for jobs; infinity once the text has been given up on.
  due_at timestamptz not null default '-infinity',
  attempts integer not null default 0,
  error text,
  primary key (scope_id, model_id, text_hash)
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);
create index embedding_jobs_queue on groundwell.embedding_jobs (collection, model_id, turn);
-- Partial, or a planner with no statistics takes it for the key and reads a scope for each text.
create index embedding_jobs_scope on groundwell.embedding_jobs (scope_id, model_id, turn)
where due_at < 'infinity';
create index embedding_jobs_leased on groundwell.embedding_jobs (lease) where lease is not null;

-- The linter misreads an array type inside CREATE TYPE.
-- noqa: disable=LT01

-- The rows of one watched table that a caller can select in one scope.
create type groundwell.selection as (
  watch_id integer,
  scope_key text,
  source_keys text[],
  titles text[],
  fault text
);

create type groundwell.source_row as (
  watch_id integer,
  source_key text
);

create type groundwell.pending_row as (
  watch_id integer,
  source_key text,
  title text
);

-- What a caller may read of one scope, right now. Every reader starts from this.
create type groundwell.access as (
  collection text,
  scope_id integer,
  -- Searchable: selectable by the caller, indexed, and unchanged since.
  document_ids bigint[],
  chunk_count bigint,
  -- Selectable and up to date, but skipped or failed.
  unindexed_ids bigint[],
  pending groundwell.pending_row[],
  fault text
);

-- A checked query. Either half may be null: words alone, or a vector alone.
create type groundwell.question as (
  words text,
  embedding halfvec,
  model_id smallint,
  filters jsonb
);

create type groundwell.scored_chunk as (
  document_id bigint,
  ordinal integer,
  score double precision
);

-- A chunk that an arm of a code search found, with its score in each.
create type groundwell.code_candidate as (
  document_id bigint,
  ordinal integer,
  keyword double precision,
  vector double precision
);

-- How strongly a window holds one of a query's terms or, without a term, is close to its vector.
create type groundwell.evidence as (
  document_id bigint,
  ordinal integer,
  windows_before integer,
  windows_after integer,
  term integer,
  -- The term's share of the query's weight.
  share double precision,
  strength double precision
);
