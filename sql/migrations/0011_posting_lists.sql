-- Keyword search moves from a GIN index and word statistics to posting lists, and every search
-- ranks before it checks access. No large table is rewritten here: stored chunks keep their terms,
-- and are scanned until groundwell.optimize_index has numbered and posted them.

drop index groundwell.chunks_terms;
drop function groundwell.term_keys;
drop table groundwell.term_statistics;

alter table groundwell.collections add column tokenizer_version integer not null default 0;

alter table groundwell.scopes rename column counted_chunks to chunk_count;
alter table groundwell.scopes rename column counted_documents to document_count;
-- How many chunks have gone since the scope's segments were last checked for dead entries.
alter table groundwell.scopes rename column churn to removed_chunks;
alter table groundwell.scopes
add column last_number bigint not null default 0,
-- Chunks with a higher number are in no posting list yet, so a search scans them.
add column posted_through bigint not null default -1,
-- Chunks up to this number have the terms of an older tokeniser.
add column outdated_through bigint;

update groundwell.scopes as s set
  removed_chunks = 0,
  (chunk_count, document_count) = (
    select
      coalesce(sum(d.chunk_count), 0) as chunk_count,
      count(*) as document_count
    from groundwell.documents as d
    where d.scope_id = s.id
  );

-- Names the chunk in posting lists. It stays the same while the chunk's terms do.
alter table groundwell.chunks add column number bigint not null default 0; -- noqa: RF04
-- Partial, or a planner with no statistics takes one for the other and reads a whole scope.
create index chunks_number on groundwell.chunks (scope_id, number) where number is not null;
drop index groundwell.chunks_text;
create index chunks_text on groundwell.chunks (scope_id, text_hash) where text_hash is not null;
-- Words to find the chunk by that are not in its text. They were not stored before, so code is
-- chunked again.
alter table groundwell.chunk_texts add column keywords text not null default '';
update groundwell.collections set chunker_version = 0
where name = 'code';
update groundwell.documents set chunker_version = 0
where watch_id in (
  select w.id from groundwell.watches as w
  where w.collection = 'code'
);

-- A segment holds the posting lists of a range of chunk numbers. It is replaced, never updated.
create table groundwell.segments (
  scope_id integer not null references groundwell.scopes on delete cascade,
  first_number bigint not null,
  last_number bigint not null,
  chunk_count integer not null,
  document_count integer not null,
  primary key (scope_id, first_number)
);

create table groundwell.postings (
  first_number bigint not null,
  scope_id integer not null,
  term integer not null,
  chunk_count integer not null,
  document_count integer not null,
  -- Each is (the chunk's number - first_number) * 1024 + its weight in 1/465ths.
  entries integer[] not null,
  primary key (scope_id, first_number, term)
);
-- Compression would gain little, and every search would pay to undo it.
alter table groundwell.postings alter column entries set storage external;

-- Freshness reads only the rows that are withheld, failed or noted.
drop index groundwell.jobs_scope;
create index jobs_withholding on groundwell.jobs (collection, scope_key, turn) where withholds;
create index documents_with_reason on groundwell.documents (scope_id, state)
where reason is not null;

-- How much of a document that comes in several parts has been committed.
alter table groundwell.jobs
add column stored_chunks integer not null default 0,
add column stored_entities integer not null default 0;

-- Keys that are too long for an index entry. Their rows count as pending.
create table groundwell.overlong_keys (
  watch_id integer not null references groundwell.watches on delete cascade,
  source_key text collate "C" not null
);
create index overlong_keys_watch on groundwell.overlong_keys (watch_id);
alter table groundwell.overlong_keys replica identity full;

-- The linter misreads an array type inside CREATE TYPE.
-- noqa: disable=LT01

-- One part of a worker's commit. It replaces the chunks and entities in its two ranges.
create type groundwell.part as (
  document groundwell.documents, -- noqa: RF04
  version bigint,
  -- Whether the stored document is kept, so that its unchanged chunks are too.
  is_edit boolean,
  is_last boolean,
  chunks jsonb,
  chunks_from integer,
  chunks_to integer,
  entities jsonb,
  entities_from integer,
  entities_to integer
);

-- The chunk's number is null until the commit has locked its scope.
create type groundwell.staged_chunk as (
  chunk groundwell.chunks,
  chunk_text groundwell.chunk_texts
);

-- A watched table as one request reads it.
create type groundwell.searched_table as (
  watch groundwell.watches,
  -- Null for every scope.
  scope_keys text[],
  -- A condition on the row `t`, which finds its values in the JSON parameter $3.
  filter_sql text,
  parameters jsonb, -- noqa: RF04
  fault text,
  -- False when rows may have arrived without being logged, as in an attached partition.
  is_logged boolean
);

-- A query on an app's table, written with the owner's rights and run with the caller's.
create type groundwell.probe as (
  watch_id integer,
  source text,
  statement text, -- noqa: RF04
  source_keys text[],
  scope_keys text[],
  parameters jsonb -- noqa: RF04
);

-- A selection is now what one probe returned: keys, and perhaps a value for each.
alter type groundwell.selection drop attribute scope_key;
alter type groundwell.selection rename attribute titles to row_values;

-- An access now covers the rows that were checked, in any number of scopes.
alter type groundwell.access drop attribute scope_id;
alter type groundwell.access add attribute scope_ids integer[];
-- Whether the backlog was too long to check whole, which makes its counts lower bounds.
alter type groundwell.access add attribute is_capped boolean;

create type groundwell.query_term as (
  term integer,
  weight double precision,
  -- Its weight when whole documents are compared.
  document_weight double precision,
  chunks bigint
);

-- One retriever's chunks, best first.
create type groundwell.candidates as (
  chunks groundwell.scored_chunk[],
  -- Whether no other chunk matches.
  is_complete boolean
);

-- A search on its way from a question to candidates that the caller may see.
create type groundwell.retrieval as (
  question groundwell.question,
  tables groundwell.searched_table[], -- noqa: RF04
  access groundwell.access, -- noqa: RF04
  -- See groundwell.retrieve.
  purpose text,
  result_limit integer,
  -- Each retriever gives this many chunks, and more until they cover min_documents.
  depth integer, -- noqa: RF04
  min_documents integer,
  terms groundwell.query_term[],
  keyword groundwell.candidates,
  vector groundwell.candidates,
  step text,
  fetched integer,
  -- What the caller is asked next. Empty at the end.
  probes groundwell.probe[]
);

-- What a hit shows of one chunk.
create type groundwell.hit as (
  path text,
  source text,
  source_id text,
  source_type text,
  heading text,
  document_date timestamptz,
  content text,
  start_offset integer,
  end_offset integer,
  start_line integer,
  end_line integer,
  language text,
  page integer,
  speaker text,
  seconds double precision
);
