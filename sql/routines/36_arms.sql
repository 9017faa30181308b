-- The two arms of every search. Both rank among the caller's documents only, so a caller who
-- sees little still gets a full page.

create or replace function groundwell.keyword_scores(
  p_access groundwell.access, p_weights sparsevec, p_limit integer
)
returns table (document_id bigint, ordinal integer, score float8)
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_custom_plan
set jit = off
as $$
begin
  return query
  select * from (
    select c.document_id, c.ordinal, inner_product(c.terms, p_weights) as score
    from groundwell.chunks c
    where c.document_id = any(p_access.document_ids) and l2_norm(p_weights) > 0
    order by 3 desc, 1, 2 limit p_limit
  ) best
  where best.score > 0;
end;
$$;

-- pgvector takes any width for an argument, and a zero vector would match everything.
create or replace function groundwell.unit_vector(p_vector vector, p_model groundwell.models)
returns halfvec
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if vector_dims(p_vector) <> p_model.dimensions then
    perform groundwell.refuse(
      format('The vector has %s dimensions, but the index has %s.',
        vector_dims(p_vector), p_model.dimensions),
      format('Embed with %s.', p_model.spec));
  elsif vector_norm(p_vector) = 0 then
    perform groundwell.refuse('The vector is all zeros.', format('Embed with %s.', p_model.spec));
  end if;
  return l2_normalize(p_vector)::halfvec;
end;
$$;

-- Cosine similarity. Small scopes are scanned exactly. In a large one, the sign bits pick
-- candidates, which are then scored exactly.
create or replace function groundwell.vector_scores(
  p_access groundwell.access, p_question groundwell.question, p_limit integer
)
returns table (document_id bigint, ordinal integer, score float8)
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_custom_plan
set work_mem = '64MB'
set jit = off
as $$
declare
  c_exact_below constant integer := 10000;
  v_embedding halfvec := p_question.embedding;
  v_hashes uuid[];
begin
  if v_embedding is null then
    return;
  end if;
  if p_access.chunk_count >= c_exact_below then
    v_hashes := array(
      select v.text_hash from groundwell.vectors v
      where v.scope_id = p_access.scope_id and v.model_id = p_question.model_id
      order by hamming_distance(v.signs, binary_quantize(v_embedding))
      -- As many more as the caller's share of the scope is smaller.
      limit (
        select greatest(1000, 2 * p_limit) * greatest(1, s.counted_chunks::float8 / p_access.chunk_count)
        from groundwell.scopes s where s.id = p_access.scope_id));
    -- The near texts may all be hidden from this caller; then only the exact scan is right.
    if (
      select count(*) from groundwell.chunks c
      where c.scope_id = p_access.scope_id and c.text_hash = any(v_hashes)
        and c.document_id = any(p_access.document_ids)
    ) < greatest(200, p_limit) then
      v_hashes := null;
    end if;
  end if;

  return query
  select c.document_id, c.ordinal, inner_product(v.embedding, v_embedding)
  from groundwell.chunks c, lateral (
    select x.embedding from groundwell.vectors x
    where x.scope_id = c.scope_id and x.model_id = p_question.model_id
      and x.text_hash = c.text_hash offset 0) v
  where c.scope_id = p_access.scope_id and c.document_id = any(p_access.document_ids)
    and (v_hashes is null or c.text_hash = any(v_hashes))
  order by 3 desc, 1, 2 limit p_limit;
end;
$$;
