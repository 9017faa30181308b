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

-- Which chunks are worth scoring, as keys of the keyword index: those with a term from `alone`,
-- and those with one from each half. Terms are taken by what they add to a score for each chunk
-- that they bring in. The terms left out count too, but only in these chunks.
create or replace function groundwell.telling_keys(
  p_scope_id integer, p_weights sparsevec, p_limit integer, p_dilution float8,
  out alone bigint[], out one_half bigint[], out other_half bigint[], out is_complete boolean
)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  with asked as materialized (select * from groundwell.unpack(p_weights)),
  placed as (
    select (p_scope_id::bigint << 32) + term as key, row_number() over by_worth % 2 = 0 as is_even,
      (sum(chunks) over by_worth - chunks) / p_dilution as brought_in, count(*) over () as terms
    from asked
    join groundwell.term_counts(p_scope_id, array(select term from asked)) using (term)
    window by_worth as (order by weight::float8 ^ 3 / chunks desc, term)
  ),
  sorted as (
    -- In a short query any one term can decide. In a long one each is a small part of the score.
    select key, is_even,
      brought_in < greatest(2000, 4 * p_limit, 20000 / terms, 60 * terms) as is_alone,
      brought_in < greatest(12000, 16 * p_limit, 700 * terms) as is_used
    from placed
  )
  select array_agg(key) filter (where is_alone),
    array_agg(key) filter (where is_used and not is_alone and is_even),
    array_agg(key) filter (where is_used and not is_alone and not is_even),
    bool_and(is_alone)
  into alone, one_half, other_half, is_complete from sorted;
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
  v_keys record;
begin
  if (l2_norm(p_weights) > 0) is not true then
    return;
  elsif v_dilution is not null then
    v_keys := groundwell.telling_keys(p_access.scope_id, p_weights, p_limit, v_dilution);
    return query
    with best as materialized (
      select c.document_id, c.ordinal, inner_product(c.terms, p_weights) as score
      from groundwell.chunks c
      where (groundwell.term_keys(c.scope_id, c.terms) && v_keys.alone
          or (groundwell.term_keys(c.scope_id, c.terms) && v_keys.one_half
            and groundwell.term_keys(c.scope_id, c.terms) && v_keys.other_half))
        and (c.document_id in (select unnest(v_ids))) is true
      order by 3 desc, 1, 2 limit p_limit
    )
    select * from best
    where (select count(*) from best) = p_limit or v_keys.is_complete
    order by 3 desc, 1, 2;
    if found or v_keys.is_complete then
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
begin
  if v_embedding is null then
    return;
  elsif v_dilution is not null then
    return query
    with best as materialized (
      select * from groundwell.chunks_near(v_scope_id, p_question, p_limit, v_dilution) c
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
