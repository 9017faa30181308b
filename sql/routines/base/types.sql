-- The records that routines pass to each other. No table stores them, so they can change freely:
-- an upgrade that changes this file sets the old types aside and creates every routine again.

do $$
declare
  v_type regtype;
begin
  -- An app's view may still depend on an old type through one of our RPCs, so the type is renamed
  -- here. install/stamp.sql drops it once those RPCs have been replaced.
  for v_type in
    select t.oid from pg_type t join pg_class c on c.oid = t.typrelid
    where t.typnamespace = 'groundwell'::regnamespace and c.relkind = 'c' and not exists (
      select from pg_attribute a join pg_class holder on holder.oid = a.attrelid
      where a.atttypid in (t.oid, t.typarray) and holder.relkind = 'r')
  loop
    execute format('alter type %s rename to %I', v_type, 'replaced_' || v_type::oid);
  end loop;
end;
$$;

-- The linter misreads an array type inside CREATE TYPE.
-- noqa: disable=LT01,RF04

---- Indexing

-- One part of a worker's commit. It replaces the chunks and entities in its two ranges.
create type groundwell.part as (
  document groundwell.documents,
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

-- A chunk that a commit is about to store. A new chunk's number is null until its scope is locked.
create type groundwell.staged_chunk as (
  chunk groundwell.chunks,
  chunk_text groundwell.chunk_texts,
  language text,
  -- Null for a row without a title.
  title text
);

-- The chunks that hold one term. A term is a word's integer hash; see groundwell.term_of.
create type groundwell.posting_list as (
  term integer,
  document_count integer,
  entries integer[]
);

---- The caller's view

-- A watched table as one request reads it.
create type groundwell.searched_table as (
  watch groundwell.watches,
  -- Null for every scope.
  scope_keys text[],
  -- A condition on the row `t`, which finds its values in the JSON parameter $3.
  filter_sql text,
  parameters jsonb,
  -- Why the table is left out of the reply ("withheld"), or null if it can be searched.
  fault text,
  -- Whether that fault is a mistake in the request.
  is_misnamed boolean,
  -- False when rows may have arrived without being logged, as in an attached partition.
  is_logged boolean,
  pieces groundwell.prepared_watches
);

-- A column that a request's `where` or `select` names.
create type groundwell.named_column as (
  source regclass,
  name name,
  -- For a column of a referenced table: the constraint that leads there from the searched one.
  foreign_key oid
);

-- A probe: a query that asks an app's table which rows the caller can select. It is written with
-- the owner's rights and run with the caller's; see access/probes.sql.
create type groundwell.probe as (
  watch_id integer,
  source text,
  statement text,
  source_keys text[],
  scope_keys text[],
  parameters jsonb
);

-- What one probe returned: the keys of rows that the caller can select, and perhaps a value for
-- each. `fault` says why the table could not be read.
create type groundwell.selection as (
  watch_id integer,
  source_keys text[],
  row_values text[],
  fault text
);

create type groundwell.pending_row as (
  watch_id integer,
  source_key text,
  title text
);

-- The rows that were checked and that the caller can select.
create type groundwell.access as (
  collection text,
  -- Searchable: indexed, and unchanged since.
  document_ids bigint[],
  chunk_count bigint,
  -- Up to date, but skipped or failed.
  unindexed_ids bigint[],
  pending groundwell.pending_row[],
  fault text,
  -- Null while the caller's scopes are not known.
  scope_ids integer[],
  -- Whether too many rows awaited indexing to check them all. Counts of them are then lower bounds.
  is_capped boolean
);

-- A "view" is the set of rows that one caller can select, and not an SQL view. A small one is
-- listed whole. In a large one, only the rows that a search needs are checked. See access/view.sql.
create type groundwell.caller_view as (
  tables groundwell.searched_table[],
  access groundwell.access,
  -- Whether `access` covers every row that the caller can select.
  is_listed boolean,
  is_small boolean,
  -- Exact for a small view. For a large one these are its scopes' counts, rounded.
  chunk_count bigint,
  document_count bigint,
  -- The queries that the caller runs next on the app's tables, and the name of what they ask.
  probes groundwell.probe[],
  step text
);

---- The query

-- A checked request. It may have words, a vector or both.
create type groundwell.question as (
  collection text,
  words text,
  embedding halfvec,
  model_id smallint,
  filters jsonb,
  -- How many hits make a page, and how many are wanted from the first one on.
  page_size integer,
  hit_count integer,
  -- 'nearest' wants vector neighbours alone, 'ranking' wants ranked chunks, 'reply' wants those
  -- with their freshness, and 'every match' also wants every matching row checked.
  purpose text,
  -- What was cut from the request, if it was over a limit.
  notice text,
  -- For 'every match': the search may stop once it has more rows than this. Null for never.
  enough_matches integer
);

create type groundwell.query_word as (
  word text,
  -- 'counted': a row needs it to hold all the words. 'required': a row needs it to be a hit.
  -- 'excluded': a row that has it is no hit. 'extra': it only adds to the score.
  -- 'stop word': it counts only in a title.
  role text,
  -- A 'quoted' word gets no completions or corrections. An 'unfinished' one is still being typed.
  typing text,
  -- The two bits that stand for this word in a bit mask of the query words that a chunk holds; see
  -- groundwell.score_postings. It is 0 unless the query is short.
  mask integer,
  -- Whether near spellings have been looked for.
  is_corrected boolean,
  -- How many of the caller's chunks and documents hold the word, and the weights that follow from
  -- that.
  chunks bigint,
  documents bigint,
  weight double precision,
  document_weight double precision
);

-- A "form": a spelling that also matches the query's word number `word`, such as its stem, a
-- completion or a typo's correction. `second_form` is the second half of a word that is split in
-- two.
create type groundwell.word_form as (
  word integer,
  kind text,
  form text,
  second_form text
);

-- An "alternative": all of one query word's forms of one kind, such as its completions. They are
-- given as terms (integer hashes of words), and as sparse vectors whose inner product with a
-- chunk's terms shows whether the chunk holds one.
create type groundwell.alternative as (
  word integer,
  kind text,
  -- What a match is worth, against 1 for the word as typed.
  factor double precision,
  terms integer[],
  title_terms integer[],
  in_text sparsevec,
  -- For a word that is tried as two, as in "tooth brush": the second, which must be there too.
  second_half sparsevec,
  in_title sparsevec
);

create type groundwell.query as (
  words groundwell.query_word[],
  alternatives groundwell.alternative[],
  -- Regular expressions that a hit must match, for the quoted phrases.
  phrases text[],
  -- The text without its excluded words.
  typed text,
  -- How much the signals for a few typed words count: 1 for a short query, and 0 for a question.
  brevity double precision,
  -- Whether this query has already replaced a stricter one that found too little.
  is_relaxed boolean,
  -- Whether the query must stay as it is, and may not be corrected or loosened any further.
  is_settled boolean
);

-- One term (a word's integer hash) that matches the query's word number `word`, with its weight in
-- the score.
create type groundwell.weighted_term as (
  word integer,
  term integer,
  weight double precision,
  -- The bits that this term sets in a chunk's bit mask of matched query words. The mask shows which
  -- chunks hold all the words; see groundwell.score_postings.
  mask integer,
  -- Whether the term is a completion or a typo's correction in a short query. A chunk may hold
  -- several of these for one word, and only the best counts.
  is_guess boolean
);

-- Records that a chunk of this document holds the query's word number `word`.
create type groundwell.word_holder as (
  word integer,
  document_id bigint
);

---- Retrieving

create type groundwell.scored_chunk as (
  document_id bigint,
  ordinal integer,
  score double precision
);

-- One retriever's chunks, best first.
create type groundwell.retrieved as (
  chunks groundwell.scored_chunk[],
  -- Whether no other chunk matches.
  is_complete boolean
);

-- How many chunks a retriever returns. It returns more if these cover fewer than `documents`
-- documents.
create type groundwell.depth as (
  chunks integer,
  documents integer
);

-- A message that is `distance` places after a matching one, or before it if negative.
create type groundwell.neighbour as (
  match_id bigint,
  document_id bigint,
  distance integer
);

-- What the rankers choose from. The caller may see all of it.
create type groundwell.candidates as (
  keyword groundwell.scored_chunk[],
  vector groundwell.scored_chunk[],
  neighbours groundwell.neighbour[],
  -- The similarity that a chunk needs to be a hit if it matches no query word, or null.
  min_similarity double precision,
  -- What unrelated text scores: the query's lowest similarity to some random chunks of the
  -- caller's. Null if that was not measured.
  unrelated_similarity double precision
);

-- The state of a search, kept while the caller's access to rows is checked. Only retrieve/loop.sql
-- changes it, and the RPCs read the first four fields of a finished one.
create type groundwell.search as (
  question groundwell.question,
  caller groundwell.caller_view,
  query groundwell.query,
  candidates groundwell.candidates,
  step text,
  holders groundwell.word_holder[],
  keyword groundwell.retrieved,
  vector groundwell.retrieved,
  -- How many chunks to fetch on a second try. Set when too few of the first were visible to the
  -- caller and passed the filters.
  refetch_size integer,
  -- Random chunks, which show what unrelated text scores; see retrieve/stand_out.sql.
  sample groundwell.scored_chunk[]
);

---- Ranking

-- A window that a retriever found. A "window" is a chunk of the knowledge collection.
create type groundwell.window_match as (
  document_id bigint,
  ordinal integer,
  -- Its place in the retrievers' lists, which breaks ties.
  place bigint,
  windows_before integer,
  windows_after integer,
  terms sparsevec,
  -- The window's BM25, divided by the query's total weight.
  words double precision,
  closeness double precision,
  -- The rest are for a short query. The last three are shares of its words, from 0 to 1.
  has_all_words boolean,
  has_finished_words boolean,
  spelling double precision,
  as_typed double precision,
  in_title double precision
);

create type groundwell.ranked_chunk as (
  document_id bigint,
  ordinal integer,
  windows_before integer,
  windows_after integer,
  -- False for a chunk that was scored only because it lies near a match.
  is_match boolean,
  -- The part of the score that compares the chunks of one document. It decides which neighbouring
  -- chunks join a passage.
  relevance double precision,
  score double precision,
  -- Each signal's share of the score, when `why` asks for it.
  signals jsonb
);

---- A page of rows

-- The checked options of match_rows.
create type groundwell.page_options as (
  filters jsonb,
  page_size integer,
  page_offset integer,
  -- The names in order_by, and `asc` or `desc` for each.
  sorts text[],
  directions text[],
  facets text[],
  facet_limit integer,
  facet_query text,
  selected text[],
  -- How many rows are counted at most. Null for all.
  most_counted integer
);

-- A row that matches, with its best chunk.
create type groundwell.matched_row as (
  watch_id integer,
  source_key text,
  document_id bigint,
  ordinal integer,
  score double precision
);

-- A column to sort or count by. The arrays have an element for each searched table.
create type groundwell.page_column as (
  type regtype,
  value_sql text[],
  -- Whether it cannot be null there.
  is_required boolean[]
);
