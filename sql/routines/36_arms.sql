-- The two arms of every search. Both rank among the caller's documents only, so a caller who
-- sees little still gets a full page. A small scope is scanned exactly. In a large one an index
-- picks candidates, which are then scored exactly; if they cannot fill the page, the scan does.
--
-- `(id in (select unnest(ids))) is true` becomes a hashed test whatever the planner estimates.
-- With `= any(ids)` it would weigh each id, on every call. Parallel workers cost more to start than
-- these scans take.

-- How many of the scope's chunks an index gives for each one that the caller sees. Null where
-- scanning what the caller sees is quick enough, or quicker.
create or replace function groundwell.dilution(p_access groundwell.access)
returns float8
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select greatest(1, counted_chunks::float8 / p_access.chunk_count) from groundwell.scopes
    where id = p_access.scope_id and p_access.chunk_count >= greatest(10000, counted_chunks / 8));
end;
$$;

-- The index keys of a query's rarest terms, as many as p_chunks chunks hold between them. The
-- other terms count too, but only in chunks that have one of these.
create or replace function groundwell.rarest_keys(
  p_scope_id integer, p_weights sparsevec, p_chunks float8
)
returns bigint[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return groundwell.term_keys(p_scope_id, (
    select concat('{', string_agg(term || ':1', ','), '}/1000000000')::sparsevec
    from (
      select q.term, sum(t.chunks) over (order by t.chunks, q.term) - t.chunks as rarer
      from groundwell.unpack(p_weights) q, lateral (
        select coalesce(max(x.chunks), 1) as chunks from groundwell.term_statistics x
        where x.scope_id = p_scope_id and x.term = q.term) t
    ) counted
    where rarer < p_chunks));
end;
$$;

create or replace function groundwell.keyword_scores(
  p_access groundwell.access, p_weights sparsevec, p_limit integer
)
returns table (document_id bigint, ordinal integer, score float8)
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set max_parallel_workers_per_gather = 0
set enable_seqscan = off
set work_mem = '64MB'
set jit = off
as $$
declare
  v_ids bigint[] := p_access.document_ids;
  v_dilution float8 := groundwell.dilution(p_access);
  v_all_keys bigint[];
  v_keys bigint[];
begin
  if (l2_norm(p_weights) > 0) is not true then
    return;
  elsif v_dilution is not null then
    v_all_keys := groundwell.term_keys(p_access.scope_id, p_weights);
    -- In a long query the rarest terms are a small part of the score, so more are needed.
    v_keys := groundwell.rarest_keys(p_access.scope_id, p_weights,
      greatest(6000, 4 * p_limit, 250 * cardinality(v_all_keys)) * v_dilution);
    return query
    with best as materialized (
      select c.document_id, c.ordinal, inner_product(c.terms, p_weights) as score
      from groundwell.chunks c
      where groundwell.term_keys(c.scope_id, c.terms) && v_keys
        and (c.document_id in (select unnest(v_ids))) is true
      order by 3 desc, 1, 2 limit p_limit
    )
    select * from best
    where (select count(*) from best) = p_limit or v_keys @> v_all_keys
    order by 3 desc, 1, 2;
    if found or v_keys @> v_all_keys then
      return;
    end if;
  end if;

  return query
  select * from (
    select c.document_id, c.ordinal, inner_product(c.terms, p_weights) as score
    from groundwell.chunks c where c.document_id = any(v_ids)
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

-- `groundwell db hnsw` builds an index of this name.
create or replace function groundwell.hnsw_name(p_scope_id integer, p_model_id smallint)
returns text
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select format('vectors_hnsw_%s_%s', p_scope_id, p_model_id) $$;

-- The texts whose vectors differ from the question's in the fewest signs.
create or replace function groundwell.nearest_signs(
  p_scope_id integer, p_question groundwell.question, p_count integer
)
returns uuid[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set max_parallel_workers_per_gather = 0
set enable_seqscan = off
set enable_bitmapscan = off
set work_mem = '64MB'
set jit = off
as $$
declare
  v_model_id smallint := p_question.model_id;
  v_signs varbit := binary_quantize(p_question.embedding);
begin
  if exists (
    select from pg_index
    where indexrelid = to_regclass('groundwell.' || groundwell.hnsw_name(p_scope_id, v_model_id))
      and indisvalid)
  then
    -- The graph misses some, and a scope this large has more near ties.
    return groundwell.walk_hnsw(p_scope_id, v_model_id, v_signs, p_count * 3 / 2);
  end if;
  return array(
    select v.text_hash from groundwell.vectors v
    where v.scope_id = p_scope_id and v.model_id = v_model_id
    order by hamming_distance(v.signs, v_signs) limit p_count);
end;
$$;

create or replace function groundwell.walk_hnsw(
  p_scope_id integer, p_model_id smallint, p_signs varbit, p_count integer
)
returns uuid[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set enable_sort = off
as $$
declare
  v_hashes uuid[];
begin
  -- Only a superuser may put these in a SET clause.
  perform set_config('hnsw.ef_search', '1000', true),
    set_config('hnsw.iterative_scan', 'relaxed_order', true),
    set_config('hnsw.max_scan_tuples', (20 * p_count)::text, true);
  -- The ids are constants, or the planner could not match the index's predicate.
  execute format(
    'select array(select text_hash from groundwell.vectors where scope_id = %s and model_id = %s
      order by signs::bit(%s) <~> $1::bit(%3$s) limit $2)',
    p_scope_id, p_model_id, length(p_signs))
  into v_hashes using p_signs, p_count;
  return v_hashes;
end;
$$;

-- Cosine similarity.
create or replace function groundwell.vector_scores(
  p_access groundwell.access, p_question groundwell.question, p_limit integer
)
returns table (document_id bigint, ordinal integer, score float8)
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set max_parallel_workers_per_gather = 0
set enable_seqscan = off
set work_mem = '64MB'
set jit = off
as $$
declare
  v_ids bigint[] := p_access.document_ids;
  v_scope_id integer := p_access.scope_id;
  v_model_id smallint := p_question.model_id;
  v_embedding halfvec := p_question.embedding;
  v_dilution float8 := groundwell.dilution(p_access);
  v_hashes uuid[];
begin
  if v_embedding is null then
    return;
  elsif v_dilution is not null then
    -- Of the nearest 300 in 50,000, 1,000 candidates held 75% and 3,000 held 94%.
    v_hashes := groundwell.nearest_signs(
      v_scope_id, p_question, (greatest(1400, 10 * p_limit) * v_dilution)::integer);
    return query
    with near as (
      select h.text_hash, v.score
      from unnest(v_hashes) h (text_hash), lateral (
        select inner_product(x.embedding, v_embedding) as score from groundwell.vectors x
        where x.scope_id = v_scope_id and x.model_id = v_model_id and x.text_hash = h.text_hash
        offset 0) v
      -- Signs miss more and more further down. A caller who sees few of these gets the scan.
      order by 2 desc limit greatest(100, 2 * p_limit) * v_dilution
    ),
    best as materialized (
      select c.document_id, c.ordinal, near.score
      from near, lateral (
        select x.document_id, x.ordinal from groundwell.chunks x
        where x.scope_id = v_scope_id and x.text_hash = near.text_hash offset 0) c
      where (c.document_id in (select unnest(v_ids))) is true
      order by 3 desc, 1, 2 limit p_limit
    )
    select * from best where (select count(*) from best) = p_limit order by 3 desc, 1, 2;
    if found then
      return;
    end if;
  end if;

  return query
  select c.document_id, c.ordinal, inner_product(v.embedding, v_embedding)
  from groundwell.chunks c, lateral (
    select x.embedding from groundwell.vectors x
    where x.scope_id = v_scope_id and x.model_id = v_model_id and x.text_hash = c.text_hash
    offset 0) v
  where c.document_id = any(v_ids)
  order by 3 desc, 1, 2 limit p_limit;
end;
$$;
