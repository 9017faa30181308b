-- Nearest neighbours by cosine similarity. A small scope is scanned exactly. In a large one the
-- binary-quantised vectors choose the chunks, which are then scored exactly.

create or replace function groundwell.vector_candidates(
  p_scope_ids integer[], p_question groundwell.question, p_limit integer
)
returns groundwell.retrieved
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  c_fewest_chunks constant integer := 10000;
  v_model_id smallint := p_question.model_id;
  v_embedding halfvec := p_question.embedding;
  v_large integer[];
  v_small integer[];
  v_chunks groundwell.scored_chunk[];
begin
  if v_embedding is null then
    return ('{}'::groundwell.scored_chunk[], true);
  end if;
  v_large := array(
    select s.id from groundwell.scopes s
    join groundwell.centres c on c.scope_id = s.id and c.model_id = v_model_id
    where s.id = any(p_scope_ids) and s.chunk_count >= c_fewest_chunks);
  v_small := array(select unnest(p_scope_ids) except select unnest(v_large));
  v_chunks := array(
    select (document_id, ordinal, score)::groundwell.scored_chunk from (
      select n.* from unnest(v_large) scope_id,
        groundwell.chunks_near(scope_id, p_question, p_limit) n
      union all (
        -- Sorted first, so that chunks are looked up only until the limit is reached.
        select c.document_id, c.ordinal, v.score from (
          select scope_id, text_hash, inner_product(embedding, v_embedding) as score
          from groundwell.vectors where scope_id = any(v_small) and model_id = v_model_id
          order by 3 desc offset 0
        ) v, lateral (
          select x.document_id, x.ordinal from groundwell.chunks x
          where x.scope_id = v.scope_id and x.text_hash = v.text_hash offset 0) c
        order by v.score desc, c.document_id desc, c.ordinal limit p_limit)
    ) near
    order by score desc, document_id desc, ordinal limit p_limit);
  return (v_chunks, v_large = '{}' and cardinality(v_chunks) < p_limit);
end;
$$;

-- The p_limit nearest chunks of the given documents, by an exact scan. Ties for the last place are
-- all kept.
create or replace function groundwell.vector_scan(
  p_document_ids bigint[], p_question groundwell.question, p_limit integer
)
returns groundwell.retrieved
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_model_id smallint := p_question.model_id;
  v_embedding halfvec := p_question.embedding;
begin
  if v_embedding is null then
    return ('{}'::groundwell.scored_chunk[], true);
  end if;
  return (array(
    select (document_id, ordinal, score)::groundwell.scored_chunk from (
      select c.document_id, c.ordinal, v.score from groundwell.chunks c, lateral (
        select inner_product(x.embedding, v_embedding) as score from groundwell.vectors x
        where x.scope_id = c.scope_id and x.model_id = v_model_id and x.text_hash = c.text_hash
        offset 0) v
      where c.document_id = any(p_document_ids)
      order by v.score desc fetch first (coalesce(p_limit, 1e9)) rows with ties) nearest
    order by score desc, document_id desc, ordinal), true);
end;
$$;
