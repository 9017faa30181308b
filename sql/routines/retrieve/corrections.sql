-- Loosens a query that finds too little: it corrects the words that none of the caller's rows
-- holds, and falls back on completions, the insides of words or a phrase's separate words.

-- Adds further spellings (p_forms) to a query, and counts again how many chunks hold the words that
-- they belong to. For a caller with many rows, access is not checked for this count, so each rare
-- word gets the same count.
create or replace function groundwell.with_forms(
  p_question groundwell.question, p_view groundwell.caller_view, p_query groundwell.query,
  p_forms groundwell.word_form[], p_places integer[]
)
returns groundwell.query
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_place integer;
  v_word groundwell.query_word;
begin
  p_query.alternatives := p_query.alternatives
    || groundwell.alternatives_of(p_forms, p_question.filters @> '{"title_only": true}');
  foreach v_place in array p_places loop
    v_word := p_query.words[v_place];
    v_word.chunks := null;
    p_query.words[v_place] := v_word;
  end loop;
  p_query.words := case
    when p_view.is_small then groundwell.count_in_view(p_query, (p_view.access).document_ids)
    else groundwell.with_holders(
      groundwell.count_in_postings(p_query, (p_view.access).scope_ids), '{}', null) end;
  return p_query;
end;
$$;

-- A query with more words than this is not corrected, since its other words will find its rows.
create or replace function groundwell.most_corrected_words()
returns integer
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select 12 $$;

-- Gives corrections to each word that none of the caller's rows holds, unless it has them already.
create or replace function groundwell.correct_words(
  p_question groundwell.question, p_view groundwell.caller_view, p_query groundwell.query
)
returns groundwell.query
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_words groundwell.query_word[] := p_query.words;
  v_word groundwell.query_word;
  v_count integer := 0;
  v_unknown integer[] := '{}';
  v_place integer;
  v_forms groundwell.word_form[] := '{}';
begin
  for place in 1..cardinality(p_query.words) loop
    v_word := v_words[place];
    continue when v_word.role not in ('counted', 'required');
    v_count := v_count + 1;
    if v_word.chunks = 0 and v_word.typing is distinct from 'quoted'
      and not v_word.is_corrected then
      v_word.is_corrected := true;
      v_words[place] := v_word;
      v_unknown := v_unknown || place;
    end if;
  end loop;
  if v_unknown = '{}' or p_query.is_settled or v_count > groundwell.most_corrected_words()
    or p_question.filters -> 'typos' = 'false' then
    return p_query;
  end if;
  p_query.words := v_words;
  foreach v_place in array v_unknown loop
    v_forms := v_forms || groundwell.corrections(p_view, v_place, v_words[v_place],
      p_may_split => p_query.brevity > 0, p_wants_all => p_question.purpose = 'every match');
  end loop;
  return groundwell.with_forms(p_question, p_view, p_query, v_forms, v_unknown);
end;
$$;

-- Corrects common words that only hidden rows hold. For a caller with many rows, a common word is
-- counted in the posting lists, which include hidden rows. If the checked chunks show that no
-- visible row holds the word, this returns the query with it corrected, and otherwise null.
-- p_is_complete says that no other chunk matches.
create or replace function groundwell.with_absent_words(
  p_question groundwell.question, p_view groundwell.caller_view, p_query groundwell.query,
  p_chunks groundwell.scored_chunk[], p_is_complete boolean
)
returns groundwell.query
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_words groundwell.query_word[] := p_query.words;
  v_lowest float8 := case when p_is_complete then 0
    else (p_chunks[cardinality(p_chunks)]).score end;
  v_word groundwell.query_word;
  v_has_absent boolean := false;
begin
  if p_view.is_small or p_question.filters -> 'typos' = 'false'
    or (p_chunks[1]).score >= groundwell.all_words_bonus()
    or cardinality(v_words) > groundwell.most_corrected_words()
  then
    return null;
  end if;
  for place in 1..cardinality(v_words) loop
    v_word := v_words[place];
    -- A chunk that holds a word scores about its weight, so it would be among these chunks.
    continue when v_word.role not in ('counted', 'required') or v_word.weight < v_lowest
      or v_word.chunks <= groundwell.rare_word_chunks() or v_word.is_corrected
      or v_word.typing = 'quoted';
    if not exists (
      select from unnest(p_chunks) k, lateral (
        select terms from groundwell.chunks
        where document_id = k.document_id and ordinal = k.ordinal offset 0) c
      where exists (
        select from unnest(p_query.alternatives) a
        where a.word = place and inner_product(c.terms, a.in_text) > 0))
    then
      v_word.chunks := 0;
      v_words[place] := v_word;
      v_has_absent := true;
    end if;
  end loop;
  if not v_has_absent then
    return null;
  end if;
  p_query.words := v_words;
  return groundwell.weigh_words(p_view, groundwell.correct_words(p_question, p_view, p_query));
end;
$$;

-- Returns a looser query to run in place of one whose best checked chunk scores p_best, or null if
-- there is none to try.
--   A phrase that is found nowhere is searched for as words.
--   If nothing matches, a word may be the inside of another.
--   If no row holds all of a few words being typed, the earlier ones may be unfinished too, and a
--   word that some rows hold may still be a misspelling of another.
create or replace function groundwell.relaxed_query(
  p_question groundwell.question, p_view groundwell.caller_view, p_query groundwell.query,
  p_best float8
)
returns groundwell.query
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  c_most_completed_words constant integer := 3;
  -- Shorter words are not treated as misspelt, since they are one typo from too many others.
  c_shortest_misspelling constant integer := 5;
  v_wants_all boolean := p_question.purpose = 'every match';
  v_allows_typos boolean := not p_question.filters @> '{"typos": false}';
  v_completes boolean := p_question.filters @> '{"prefix": true}' and (p_best is null
    or bit_count((groundwell.word_masks(p_query)).all_words::bit(32))
      <= 2 * c_most_completed_words);
  v_word groundwell.query_word;
  v_forms groundwell.word_form[] := '{}';
  v_places integer[] := '{}';
begin
  -- A count or a sum that allows no typos must not include rows that lack the phrase.
  if p_query.phrases <> '{}' and p_best is null and (v_allows_typos or not v_wants_all) then
    p_query.phrases := '{}';
    p_query.words := array(
      select (
        word,
        case when role = 'required' and not p_question.filters @> '{"match": "all"}'
          then 'counted' else role end,
        typing, mask, is_corrected, chunks, documents, weight, document_weight
      )::groundwell.query_word
      from unnest(p_query.words));
    return p_query;
  elsif p_query.is_relaxed or p_query.brevity = 0 or p_query.phrases <> '{}'
    -- With `match: all`, a row passes only if it holds all the words, if need be in several chunks.
    or p_best is not null and p_question.filters @> '{"match": "all"}'
    or p_best >= groundwell.all_words_bonus()
  then
    return null;
  end if;

  for place in 1..cardinality(p_query.words) loop
    v_word := p_query.words[place];
    continue when v_word.role not in ('counted', 'required') or v_word.typing = 'quoted';
    if v_completes and v_word.typing is null and place < cardinality(p_query.words)
      and length(v_word.word) >= 2
    then
      v_forms := v_forms || groundwell.completed_forms(p_view, place, v_word.word, v_wants_all);
      v_places := v_places || place;
    end if;
    if v_completes and v_allows_typos and not v_word.is_corrected
      and length(v_word.word) >= c_shortest_misspelling
    then
      v_forms := v_forms || groundwell.corrections(p_view, place, v_word, false, v_wants_all);
      v_places := v_places || place;
    end if;
    if p_best is null and v_allows_typos and v_word.word collate pg_c_utf8 ~ '^[[:alpha:]]{4,}$'
    then
      v_forms := v_forms || array(
        select (place, 'inside', form, null)::groundwell.word_form
        from unnest(groundwell.usable_forms(
          p_view, groundwell.containing_words((p_view.access).scope_ids, v_word.word), v_wants_all
        )) form);
      v_places := v_places || place;
    end if;
  end loop;
  if v_places = '{}' or v_forms = '{}' and p_best is null then
    return null;
  end if;
  p_query.is_relaxed := true;
  return groundwell.weigh_words(
    p_view, groundwell.with_forms(p_question, p_view, p_query, v_forms, v_places));
end;
$$;

-- Another search's query, with its corrections kept and no further ones allowed. Its words lose
-- their counts, so that they are counted and weighed among the rows that this search covers.
create or replace function groundwell.settled_query(p_query groundwell.query)
returns groundwell.query
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  p_query.is_settled := true;
  p_query.words := array(
    select (word, role, typing, mask, is_corrected, null, null, null, null)::groundwell.query_word
    from unnest(p_query.words));
  return p_query;
end;
$$;
