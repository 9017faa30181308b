-- Every chunk has some similarity to every query, so a vector search always finds something. By
-- default a chunk that matches no word is a hit only if it stands out in meaning. Models differ in
-- what unrelated texts score, so the bar is set by what this query scores with two baselines: a
-- sample of the caller's own chunks, and strings of random letters.

-- Strings of random letters, for the noise baseline. Their vectors are in groundwell.topic_vectors.
create or replace function groundwell.noise_texts()
returns text[]
language sql immutable
set search_path = public, extensions, pg_temp
as $$
  select '{kfegtgjro,ymkpfxjkr,drwiynumk,hafznmxpz,jfxeupzyr,aamvclcia,infubfgkt,jsxdwptpk}'::text[]
$$;

-- Measures what unrelated text scores: the query's similarity to the chunks with the lowest hashes,
-- which are a random sample. For a caller with many rows, retrieve/loop.sql then checks access to
-- these chunks. Empty if the search needs no such baseline.
create or replace function groundwell.baseline_sample(
  p_question groundwell.question, p_view groundwell.caller_view
)
returns groundwell.scored_chunk[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  c_size constant integer := 64;
  v_model_id smallint := p_question.model_id;
  v_embedding halfvec := p_question.embedding;
begin
  if v_embedding is null or p_question.words is null or p_question.collection = 'code' then
    return '{}';
  elsif p_view.is_small then
    return array(
      select (
        c.document_id, c.ordinal, inner_product(v.embedding, v_embedding))::groundwell.scored_chunk
      from (
        select document_id, ordinal, scope_id, text_hash from groundwell.chunks
        where document_id = any((p_view.access).document_ids) order by text_hash limit c_size
      ) c, lateral (
        select embedding from groundwell.vectors
        where scope_id = c.scope_id and model_id = v_model_id and text_hash = c.text_hash
        offset 0) v);
  end if;
  return array(
    select (
      c.document_id, c.ordinal, inner_product(v.embedding, v_embedding))::groundwell.scored_chunk
    from (
      select x.* from unnest((p_view.access).scope_ids) scope, lateral (
        select scope_id, text_hash, embedding from groundwell.vectors
        where scope_id = scope and model_id = v_model_id order by text_hash limit c_size) x
      order by text_hash limit c_size
    ) v, lateral (
      select document_id, ordinal from groundwell.chunks
      where scope_id = v.scope_id and text_hash = v.text_hash limit 1) c);
end;
$$;

-- Sets the similarity that a chunk needs to be a hit by meaning alone (`min_similarity`), and what
-- unrelated text scores (`unrelated_similarity`). p_sample holds the random chunks from
-- groundwell.baseline_sample.
create or replace function groundwell.with_similarity_bar(
  p_found groundwell.candidates, p_question groundwell.question, p_view groundwell.caller_view,
  p_sample groundwell.scored_chunk[]
)
returns groundwell.candidates
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  -- The share of the way from an unrelated chunk to an identical one that a hit must reach. Among
  -- few chunks it is lower, because the least similar of them may well be related.
  v_lift float8 := least(0.2, 0.05 * ln(greatest(p_view.chunk_count, 1)));
  v_sample groundwell.scored_chunk[] :=
    groundwell.chunks_of(p_sample, (p_view.access).document_ids);
  v_lowest float8;
  v_median float8;
  v_noise float8;
begin
  p_found.min_similarity := p_question.filters ->> 'min_similarity';
  if p_sample = '{}' then
    return p_found;
  end if;
  if not p_view.is_small and cardinality(v_sample) < 8 then
    -- The caller can see too few of the random chunks to estimate what unrelated text scores, so
    -- use the hidden ones too. Their scores are rounded, so that the threshold does not reveal any
    -- one of them.
    v_sample := array(
      select (document_id, ordinal, round(score * 20) / 20)::groundwell.scored_chunk
      from unnest(p_sample));
  end if;
  select min(score), percentile_cont(0.5) within group (order by score), (
    select avg(inner_product(embedding, p_question.embedding)) from groundwell.topic_vectors
    where model_id = p_question.model_id
      and query_hash = any(array(select md5(unnest(groundwell.noise_texts()))::uuid)))
  into v_lowest, v_median, v_noise from unnest(v_sample);
  p_found.unrelated_similarity := v_lowest;
  -- A hit must also beat the query's similarity to random letters, by as much as that beats its
  -- median similarity to the random chunks. Nonsense is similar to other nonsense, so this
  -- threshold is high for a nonsense query and low for real words.
  p_found.min_similarity := coalesce(p_found.min_similarity,
    greatest(v_lowest + v_lift * (1 - v_lowest), v_noise + greatest(v_noise - v_median, 0)) - 1e-6);
  return p_found;
end;
$$;
