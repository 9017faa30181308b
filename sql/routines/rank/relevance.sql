-- Whether a search found anything that bears on its question. Chat asks this before it sends a
-- model any passage: a question about something else still shares a word with some rows, and has
-- nearest neighbours. docs/guides/agent.md has the measurements.

-- Whether the query has a word that names a subject. "Summarize this" has none.
create or replace function groundwell.has_subject(p_query groundwell.query)
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return exists (
    select from unnest(groundwell.text_alternatives(p_query))
    where kind = 'stem' and not terms && groundwell.asking_terms());
end;
$$;

-- True if one candidate is near enough in meaning, holds all of the query's words, or has enough
-- of both. Also true when that cannot be judged, as without vectors.
create or replace function groundwell.has_relevant_chunk(p_search groundwell.search)
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  c_words_weight constant float8 := 0.4;
  -- The share of the query's weight that counts as all its words. It is under 1 to allow for
  -- rounding.
  c_all_words constant float8 := 0.999;
  -- The best of more chunks scores higher by chance, so the bar rises with their number: from 0 at
  -- 3 chunks to 0.48 at 400. Past that, a higher bar lost too many answers.
  v_bar float8 := 0.1 * ln(0.3 * least(greatest((p_search.caller).chunk_count, 1), 400));
  v_found groundwell.candidates := p_search.candidates;
  v_unrelated float8 := v_found.unrelated_similarity;
  v_model_id smallint := (p_search.question).model_id;
  v_embedding halfvec := (p_search.question).embedding;
  v_words groundwell.query_word[] := (p_search.query).words;
  v_alternatives groundwell.alternative[] := groundwell.text_alternatives(p_search.query);
  -- The query's total weight. It includes words that no row holds, since they are the best sign
  -- that the question is about something else.
  v_weight float8 := (
    select sum((v_words[word]).weight) from (select distinct word from unnest(v_alternatives)) w);
begin
  if v_unrelated is null or not groundwell.has_subject(p_search.query) then
    return true;
  end if;
  return exists (
    select from unnest(v_found.keyword || v_found.vector) k, lateral (
      select scope_id, text_hash, terms from groundwell.chunks
      where document_id = k.document_id and ordinal = k.ordinal offset 0
    ) c, lateral (
      -- Measure meaning as a similarity from 0 for an unrelated chunk to 1 for an identical one. It
      -- is null for a chunk that has no vector yet.
      select
        (select (inner_product(embedding, v_embedding) - v_unrelated)
            / greatest(1 - v_unrelated, 1e-6)
          from groundwell.vectors
          where scope_id = c.scope_id and model_id = v_model_id and text_hash = c.text_hash
        ) as meaning,
        (select coalesce(sum(weight) / nullif(v_weight, 0), 0) from (
          select (v_words[a.word]).weight * max(a.factor) as weight from unnest(v_alternatives) a
          where least(inner_product(c.terms, a.in_text), inner_product(c.terms, a.second_half)) > 0
          group by a.word) held) as words
    ) shares
    where words >= c_all_words or (meaning + c_words_weight * words < v_bar) is not true);
end;
$$;

-- The search as it is or, if no candidate is relevant, without any.
create or replace function groundwell.only_if_relevant(p_search groundwell.search)
returns groundwell.search
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  if not groundwell.has_relevant_chunk(p_search) then
    p_search.candidates.keyword := '{}';
    p_search.candidates.vector := '{}';
    p_search.candidates.neighbours := '{}';
  end if;
  return p_search;
end;
$$;

select groundwell.plan_for_index_reads(array['groundwell.only_if_relevant']);
select groundwell.grant_to_readers(array['groundwell.only_if_relevant']);
