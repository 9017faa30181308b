-- Quoted phrases, an unfinished last word, and typos. The last two add terms from the scopes'
-- dictionary. No word of it is ever returned: a term only finds rows, and those are checked.

-- Patterns for the phrases of a query that is mostly in quotes. In a longer question, quotes are
-- more likely to be part of the prose.
create or replace function groundwell.phrase_patterns(p_query text)
returns text[]
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
declare
  c_quoted constant text := '["“„«]([^"“”„«»]{1,200})["”“»]';
  v_query text collate pg_c_utf8 := p_query;
begin
  if v_query !~ c_quoted
    or regexp_count(regexp_replace(v_query, c_quoted, ' ', 'g'), '\w+') > 3
  then
    return '{}';
  end if;
  return array(
    select regexp_replace(btrim(regexp_replace(m[1], '\W+', ' ', 'g')), ' ', '\\W+', 'g')
    from regexp_matches(v_query, c_quoted, 'g') m where m[1] ~ '\w' limit 4);
end;
$$;

-- The terms that a chunk with the phrases holds, whichever language it was stemmed in.
create or replace function groundwell.phrase_terms(p_retrieval groundwell.retrieval)
returns integer[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_languages text[];
begin
  if p_retrieval.phrases = '{}' then
    return '{}';
  end if;
  v_languages := groundwell.languages_of((p_retrieval.access).scope_ids);
  return array(
    select t.term from unnest(v_languages) language, groundwell.terms(
      replace(array_to_string(p_retrieval.phrases, ' '), '\W+', ' '), array[language]) t
    group by 1 having count(distinct language) = cardinality(v_languages));
end;
$$;

create or replace function groundwell.with_phrases(
  p_chunks groundwell.scored_chunk[], p_phrases text[]
)
returns groundwell.scored_chunk[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if p_phrases = '{}' then
    return p_chunks;
  end if;
  return array(
    select c from unnest(p_chunks) c
    where (
      select t.context || ' ' || t.content from groundwell.chunk_texts t
      where t.document_id = c.document_id and t.ordinal = c.ordinal
    ) collate pg_c_utf8 ~* all(p_phrases));
end;
$$;

-- The terms of the shortest words that start with p_start and match one of p_patterns.
create or replace function groundwell.dictionary_terms(
  p_scope_ids integer[], p_start text, p_patterns text[], p_limit integer
)
returns integer[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set jit = off
as $$
begin
  return array(
    select term from groundwell.words
    where scope_id = any(p_scope_ids) and word >= p_start and word < p_start || U&'\+10FFFF'
      and word like any(p_patterns)
    group by term order by min(length(word)), term limit p_limit);
end;
$$;

-- Adds alternatives for one word. They all weigh as if they were one term, or the rarest would
-- rank first, and a little less than the word as it was typed.
create or replace function groundwell.with_alternatives(
  p_terms groundwell.query_term[], p_scope_ids integer[], p_alternatives integer[]
)
returns groundwell.query_term[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return p_terms || array(
    select (term, weight, weight, chunks)::groundwell.query_term from (
      select term, chunks, 0.8 * min(by_chunk) over () as weight
      from groundwell.term_statistics(p_scope_ids, p_alternatives)) s
    where term not in (select t.term from unnest(p_terms) t));
end;
$$;

-- How many words an unfinished one stands for in the posting lists.
create or replace function groundwell.most_completions()
returns integer
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select 30 $$;

create or replace function groundwell.may_lack_completions(p_retrieval groundwell.retrieval)
returns boolean
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return (p_retrieval.question).filters -> 'prefix' = 'true'
    and cardinality(p_retrieval.terms) >= groundwell.most_completions();
end;
$$;

create or replace function groundwell.complete_last_word(
  p_retrieval groundwell.retrieval, p_limit integer
)
returns groundwell.query_term[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_scope_ids integer[] := (p_retrieval.access).scope_ids;
  v_token text := substring((p_retrieval.question).words from '\S+$');
  v_letters text := groundwell.without_accents(
    lower(regexp_replace(groundwell.fold_text(v_token) collate pg_c_utf8, '[\W_]', '', 'g')));
begin
  return groundwell.with_alternatives(p_retrieval.terms, v_scope_ids, array(
    -- The token's last word, and the token as a whole if it is an identifier or a part number.
    select unnest(groundwell.dictionary_terms(v_scope_ids, word, '{%}', p_limit))
    from (select distinct t.word from groundwell.token_terms(array[v_token]) t) words
    where right(v_letters, length(replace(word, '.', ''))) = replace(word, '.', '')));
end;
$$;

-- LIKE patterns for the word with one letter dropped, changed or added, or two swapped, but not the
-- first.
create or replace function groundwell.typo_patterns(p_word text)
returns text[]
language sql immutable strict
set search_path = public, extensions, pg_temp
as $$
  select array(
    select head || unnest(array[
      substr(tail, 2), '_' || substr(tail, 2), '_' || tail,
      substr(tail, 2, 1) || left(tail, 1) || substr(tail, 3)])
    from generate_series(1, length(p_word)) i, left(p_word, i) head, substr(p_word, i + 1) tail)
$$;

-- Adds the near spellings of each word that no candidate of the caller's holds. The dictionary is
-- not asked whether the word exists, because it also has the words of hidden rows.
create or replace function groundwell.correct_typos(p_retrieval groundwell.retrieval)
returns groundwell.query_term[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set jit = off
as $$
declare
  -- A longer query finds its rows by its other words.
  c_most_terms constant integer := 12;
  v_scope_ids integer[] := (p_retrieval.access).scope_ids;
  v_terms groundwell.query_term[] := p_retrieval.terms;
  v_missing integer[];
  v_word text;
begin
  v_missing := array(
    select t.term from unnest(v_terms) t, format('{%s:1}/1000000000', t.term) alone
    where cardinality(v_terms) <= c_most_terms
      -- A full list of candidates may lack a common word only because rarer ones outweigh it.
      and least(t.chunks, cardinality((p_retrieval.keyword).chunks)) < p_retrieval.depth
      and not exists (
      select from unnest((p_retrieval.keyword).chunks) k
      where inner_product(alone::sparsevec, (
        select c.terms from groundwell.chunks c
        where c.document_id = k.document_id and c.ordinal = k.ordinal)) > 0));
  for v_word in
    select word from groundwell.terms(
      (p_retrieval.question).words, groundwell.languages_of(v_scope_ids))
    where v_missing <> '{}' and word collate pg_c_utf8 ~ '^[[:alpha:]]{5,24}$'
    group by word having bool_and(term = any(v_missing))
  loop
    v_terms := groundwell.with_alternatives(v_terms, v_scope_ids, groundwell.dictionary_terms(
      v_scope_ids, left(v_word, 1), groundwell.typo_patterns(v_word), 10));
  end loop;
  return v_terms;
end;
$$;

-- For a retrieval that has its candidates: the query to run in its place, or null if it stands.
-- A phrase that the caller finds nowhere is searched for as words.
create or replace function groundwell.revised_query(p_retrieval groundwell.retrieval)
returns groundwell.retrieval
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_term_count integer := cardinality(p_retrieval.terms);
begin
  if p_retrieval.phrases <> '{}' then
    p_retrieval.phrases := '{}';
    return case when cardinality((p_retrieval.keyword).chunks) = 0 then p_retrieval end;
  elsif p_retrieval.is_spell_checked or v_term_count = 0
    or (p_retrieval.question).filters -> 'typos' = 'false'
  then
    return null;
  end if;
  p_retrieval.is_spell_checked := true;
  p_retrieval.terms := groundwell.correct_typos(p_retrieval);
  return case when cardinality(p_retrieval.terms) > v_term_count then p_retrieval end;
end;
$$;
