-- The second step of a search: how many of the caller's chunks hold each query word, and so what
-- each word weighs.
--
-- For a caller with few rows (a small view), the words are counted in those rows' chunks. Otherwise
-- the posting lists are read, which count hidden rows too. So the few rows that hold a rare word
-- are checked for access and counted, and a common word's count is rounded.

-- A word is rare if it has at most this many postings.
create or replace function groundwell.rare_word_chunks()
returns integer
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select 32 $$;

-- The query's alternatives (each word's spellings, grouped by kind) that show a chunk's text to
-- hold the word.
create or replace function groundwell.text_alternatives(p_query groundwell.query)
returns groundwell.alternative[]
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
declare
  v_words groundwell.query_word[] := p_query.words;
  v_alternative groundwell.alternative;
  v_kept groundwell.alternative[] := '{}';
begin
  foreach v_alternative in array p_query.alternatives loop
    if v_alternative.kind not in ('typed', 'stop word')
      and (v_words[v_alternative.word]).role <> 'excluded'
    then
      v_kept := v_kept || v_alternative;
    end if;
  end loop;
  return v_kept;
end;
$$;

-- The posting lists of the spellings that the query's words may stand for, in each segment of the
-- scopes. Where a word is tried as two ("toothbrush" as "tooth brush"), only the first half's list
-- is returned, since a match must be in it. `entries` is null unless p_with_entries.
create or replace function groundwell.posting_lists(
  p_scope_ids integer[], p_alternatives groundwell.alternative[], p_with_entries boolean
)
returns table (
  word integer, scope_id integer, first_number bigint, chunk_count integer, document_count integer,
  entries integer[]
)
language plpgsql stable rows 10
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
begin
  return query
  select a.word, g.scope_id, g.first_number, bounds[at + 1] - bounds[at], document_counts[at],
    case when p_with_entries then entries[bounds[at] + 1:bounds[at + 1]] end
  from unnest(p_scope_ids) scope,
    lateral (select * from groundwell.segments where scope_id = scope offset 0) g,
    unnest(p_alternatives) a,
    unnest(case when a.second_half is null then a.terms else a.terms[:1] end) wanted, lateral (
      select array_position(terms, wanted) as at, document_counts, bounds, entries
      from groundwell.postings
      where scope_id = g.scope_id and first_number = g.first_number and last_term >= wanted
      order by last_term limit 1) block
  where at is not null;
end;
$$;

-- The chunks of the scopes that hold a query word in any of its spellings, once for each word.
create or replace function groundwell.find_holders(
  p_scope_ids integer[], p_alternatives groundwell.alternative[]
)
returns groundwell.word_holder[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select (word, document_id)::groundwell.word_holder from (
      select p.word, c.* from (
        select distinct word, scope_id,
          first_number + (unnest(entries) >> groundwell.posting_weight_bits()) as number
        from groundwell.posting_lists(p_scope_ids, p_alternatives, p_with_entries => true)
      ) p, lateral (
        select document_id, ordinal from groundwell.chunks
        where scope_id = p.scope_id and number = p.number offset 0) c
      union
      select a.word, c.document_id, c.ordinal
      from groundwell.unposted_chunks(p_scope_ids) c, unnest(p_alternatives) a
      where inner_product(c.terms, a.in_text) > 0) found);
end;
$$;

-- For each query word that has no count yet, counts the chunks of the given documents that hold it.
-- It is used when all of the caller's documents are listed.
create or replace function groundwell.count_in_view(
  p_query groundwell.query, p_document_ids bigint[]
)
returns groundwell.query_word[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_words groundwell.query_word[] := p_query.words;
begin
  if cardinality(v_words) > 100 then
    -- With this many words, reading each chunk's own words is quicker than one inner product for
    -- each query word.
    return groundwell.with_holders(v_words, array(
      select (word, document_id)::groundwell.word_holder from (
        select distinct word, document_id, ordinal
        from (
          select c.document_id, c.ordinal, t.term
          from groundwell.chunks c, groundwell.unpack(c.terms) t
          where c.document_id = any(p_document_ids)) held
        -- Use a full join to force a hash or merge join: it cannot be planned as a nested loop.
        full join (
          select word, unnest(terms) as term from unnest(p_query.alternatives)) a using (term)
        where (word + ordinal is not null) is true) found), null);
  end if;
  return groundwell.with_holders(p_query.words, array(
    with uncounted as materialized (
      select word, in_text, second_half from unnest(p_query.alternatives)
      where (v_words[word]).chunks is null and kind not in ('typed', 'title'))
    select (word, c.document_id)::groundwell.word_holder
    from groundwell.chunks c, unnest(array(
      select distinct word from uncounted
      where least(inner_product(c.terms, in_text), inner_product(c.terms, second_half)) > 0)) word
    where c.document_id = any(p_document_ids)), null);
end;
$$;

-- Gives each query word that has no count yet the number of chunks that hold it, from p_holders.
-- With p_document_ids, only those documents count.
create or replace function groundwell.with_holders(
  p_words groundwell.query_word[], p_holders groundwell.word_holder[], p_document_ids bigint[]
)
returns groundwell.query_word[]
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
declare
  v_counted record;
  v_word groundwell.query_word;
begin
  for v_counted in
    select word, count(document_id) as chunks, count(distinct document_id) as documents from (
      select * from unnest(p_holders)
      where p_document_ids is null or (document_id in (select unnest(p_document_ids))) is true
      union all
      select generate_series(1, cardinality(p_words)), null) holders
    where (p_words[word]).chunks is null group by word
  loop
    v_word := p_words[v_counted.word];
    v_word.chunks := v_counted.chunks;
    v_word.documents := v_counted.documents;
    p_words[v_counted.word] := v_word;
  end loop;
  return p_words;
end;
$$;

-- For a caller with many rows, gives each common query word its count from the posting lists,
-- rounded because the lists include hidden rows. Rare words are left without a count.
create or replace function groundwell.count_in_postings(
  p_query groundwell.query, p_scope_ids integer[]
)
returns groundwell.query_word[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  -- Limits how many chunks that are in no posting list yet are tested, since an import leaves many.
  -- Only the first are then counted.
  c_most_products constant integer := 100000;
  v_words groundwell.query_word[] := p_query.words;
  v_alternative groundwell.alternative;
  v_uncounted groundwell.alternative[] := '{}';
  v_counted record;
  v_word groundwell.query_word;
begin
  foreach v_alternative in array p_query.alternatives loop
    if (v_words[v_alternative.word]).chunks is null and v_alternative.second_half is null
      and v_alternative.kind not in ('typed', 'title')
    then
      v_uncounted := v_uncounted || v_alternative;
    end if;
  end loop;
  for v_counted in
    select word, sum(chunks) as chunks, sum(documents) as documents from (
      select word, chunk_count, document_count
      from groundwell.posting_lists(p_scope_ids, v_uncounted, p_with_entries => false)
      union all
      select a.word, count(*), count(distinct c.document_id)
      from (
        select * from groundwell.unposted_chunks(p_scope_ids)
        limit c_most_products / greatest(cardinality(v_uncounted), 1)) c, unnest(v_uncounted) a
      where inner_product(c.terms, a.in_text) > 0 group by a.word) parts (word, chunks, documents)
    group by word having sum(chunks) > groundwell.rare_word_chunks()
  loop
    v_word := v_words[v_counted.word];
    v_word.chunks := groundwell.coarse_count(v_counted.chunks::bigint);
    v_word.documents := groundwell.coarse_count(v_counted.documents::bigint);
    v_words[v_counted.word] := v_word;
  end loop;
  return v_words;
end;
$$;

-- Counts the chunks that hold each query word, as far as that needs no further check of access. For
-- a caller with many rows, `holders` are the chunks that hold the rare words;
-- groundwell.with_holders later counts the visible ones.
create or replace function groundwell.count_words(
  p_view groundwell.caller_view, p_query groundwell.query,
  out words groundwell.query_word[], out holders groundwell.word_holder[]
)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_alternative groundwell.alternative;
  v_rare groundwell.alternative[] := '{}';
begin
  holders := '{}';
  if p_view.is_small then
    words := groundwell.count_in_view(p_query, (p_view.access).document_ids);
    return;
  end if;
  words := groundwell.count_in_postings(p_query, (p_view.access).scope_ids);
  foreach v_alternative in array groundwell.text_alternatives(p_query) loop
    if (words[v_alternative.word]).chunks is null and v_alternative.kind <> 'title' then
      v_rare := v_rare || v_alternative;
    end if;
  end loop;
  if v_rare <> '{}' then
    holders := groundwell.find_holders((p_view.access).scope_ids, v_rare);
  end if;
end;
$$;

-- Words that say what kind of answer a question wants, and not its subject. They weigh less.
create or replace function groundwell.asking_terms()
returns integer[]
language sql immutable
set search_path = public, extensions, pg_temp
as $$
  select groundwell.terms_of(
    'summarize summarise summary describe explain tell discuss talk say said mention think '
    'thought opinion suggest recommend propose agree disagree decide conclude meeting team group')
$$;

-- Sets each word's weights: its inverse document frequency, times a factor for its collection.
create or replace function groundwell.weigh_words(
  p_view groundwell.caller_view, p_query groundwell.query
)
returns groundwell.query
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_words groundwell.query_word[] := p_query.words;
  v_alternative groundwell.alternative;
  v_word groundwell.query_word;
  v_factor float8;
begin
  foreach v_alternative in array p_query.alternatives loop
    continue when v_alternative.kind not in ('stem', 'stop word');
    v_word := v_words[v_alternative.word];
    v_factor := case
      when v_word.role = 'excluded' then 0
      -- In code, weigh a word more if it recurs within the files that hold it. A real subject does,
      -- while English filler such as "correctly" is just as rare but does not.
      when (p_view.access).collection = 'code'
        then ln(1 + greatest(v_word.chunks::float8 / greatest(v_word.documents, 1), 1))
      when p_query.brevity < 1 and v_alternative.terms && groundwell.asking_terms() then 0.3
      else 1 end;
    v_word.weight := v_factor * groundwell.bm25_idf(v_word.chunks, p_view.chunk_count);
    v_word.document_weight :=
      v_factor * groundwell.bm25_idf(v_word.documents, p_view.document_count);
    v_words[v_alternative.word] := v_word;
  end loop;
  p_query.words := v_words;
  return p_query;
end;
$$;
