-- BM25, term at a time over the posting lists, with a scan of the chunks that are not posted yet.
-- It knows nothing of the caller: groundwell.retrieve checks what it finds.

-- Inverse document frequencies, among chunks and among documents. All the scopes count as one,
-- which makes their scores comparable.
create or replace function groundwell.term_statistics(p_scope_ids integer[], p_terms integer[])
returns table (term integer, by_chunk float8, by_document float8, chunks bigint, documents bigint)
language plpgsql stable rows 10
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set enable_bitmapscan = off
set jit = off
as $$
#variable_conflict use_column
begin
  if p_terms = '{}' then
    return;
  end if;
  return query
  with asked as materialized (
    select distinct on (term) term, format('{%s:1}/1000000000', term)::sparsevec as alone
    from unnest(p_terms) term
  ),
  segments as materialized (select * from groundwell.segments where scope_id = any(p_scope_ids)),
  -- Usually all of them. During an import they are a sample.
  unposted as materialized (
    select c.* from groundwell.scopes s, lateral (
      select document_id, terms from groundwell.chunks
      where scope_id = s.id and number > s.posted_through order by number offset 0) c
    where s.id = any(p_scope_ids) limit 100000 / (select count(*) + 1 from asked)
  ),
  totals as materialized (
    select greatest(sum(chunk_count), 1) as chunks, greatest(sum(document_count), 1) as documents
    from (
      select chunk_count, document_count from segments
      union all
      select count(*), count(distinct document_id) from unposted) parts
  ),
  counts as (
    select a.term, greatest(sum(n.chunks), 1)::bigint as chunks,
      greatest(sum(n.documents), 1)::bigint as documents
    from asked a, lateral (
      select p.* from segments s, lateral (
        select chunk_count, document_count from groundwell.postings
        where scope_id = s.scope_id and first_number = s.first_number and term = a.term offset 0) p
      union all
      select count(*), count(distinct document_id) from unposted
      where inner_product(terms, a.alone) > 0
    ) n (chunks, documents)
    group by a.term
  )
  select c.term, ln((t.chunks + 1) / (c.chunks + 0.5::float8)),
    ln((t.documents + 1) / (c.documents + 0.5::float8)), c.chunks, c.documents
  from counts c, totals t
  order by 2 desc, 1 limit 16000;
end;
$$;

-- A query is stemmed in the language of every table of the scopes' collection.
create or replace function groundwell.languages_of(p_scope_ids integer[])
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select distinct w.language from groundwell.scopes s join groundwell.watches w using (collection)
    where s.id = p_scope_ids[1]);
end;
$$;

create or replace function groundwell.query_terms(p_scope_ids integer[], p_query text)
returns table (term integer, by_chunk float8, by_document float8, chunks bigint, documents bigint)
language plpgsql stable rows 10
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  select * from groundwell.term_statistics(p_scope_ids, array(
    select t.term from groundwell.terms(p_query, groundwell.languages_of(p_scope_ids)) t));
end;
$$;

create or replace function groundwell.query_vector(
  p_terms groundwell.query_term[], p_by_document boolean default false
)
returns sparsevec
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select concat('{', string_agg(
      term || ':' || case when p_by_document then document_weight else weight end::real, ','),
      '}/1000000000')
    from unnest(p_terms));
end;
$$;

-- The posting lists choose the chunks, and each chunk's own terms give its exact score. Of equals,
-- the newest comes first. Posted chunks that lack one of p_required are left out.
create or replace function groundwell.keyword_candidates(
  p_scope_ids integer[], p_terms groundwell.query_term[], p_limit integer,
  p_required integer[] default '{}', p_is_approximate boolean default false
)
returns groundwell.candidates
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set max_parallel_workers_per_gather = 0
set enable_seqscan = off
set work_mem = '64MB'
set jit = off
as $$
declare
  v_weights sparsevec := groundwell.query_vector(p_terms);
  v_used groundwell.query_term[] := groundwell.selective_terms(p_terms);
  v_uses_all boolean := cardinality(v_used) = cardinality(p_terms);
  -- With some to spare for removed chunks, and many if the scores lack some terms.
  v_count integer := case when v_uses_all then 1.3 * p_limit + 20 else 3 * p_limit + 500 end;
  v_keys bigint[];
  v_chunks groundwell.scored_chunk[];
begin
  if p_terms = '{}' then
    return ('{}'::groundwell.scored_chunk[], true);
  end if;
  v_keys := groundwell.top_postings(p_scope_ids, v_used, p_required, v_count, p_is_approximate);
  v_chunks := array(
    with posted as materialized (
      select c.* from unnest(v_keys) key, lateral (
        select document_id, ordinal, scope_id, number, inner_product(terms, v_weights) as score
        from groundwell.chunks
        where scope_id = p_scope_ids[key >> 40] and number = key & (1::bigint << 40) - 1 offset 0) c
    ),
    unposted as (
      select c.* from groundwell.scopes s, lateral (
        select document_id, ordinal, scope_id, number, inner_product(terms, v_weights) as score
        from groundwell.chunks where scope_id = s.id and number > s.posted_through offset 0) c
      where s.id = any(p_scope_ids) and c.score > 0
        -- Where removed chunks used up v_count, better ones than these may still be in the lists.
        and (cardinality(v_keys) < v_count or c.score >= (select min(score) from posted))
    )
    select (document_id, ordinal, score)::groundwell.scored_chunk
    from (table posted union all table unposted) scored
    order by score desc, scope_id desc, number desc, document_id desc, ordinal limit p_limit);
  return (
    v_chunks, v_uses_all and cardinality(v_keys) < v_count and cardinality(v_chunks) < p_limit);
end;
$$;

-- The same order, by a scan of the given documents.
create or replace function groundwell.keyword_scan(
  p_document_ids bigint[], p_terms groundwell.query_term[], p_limit integer
)
returns groundwell.scored_chunk[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set max_parallel_workers_per_gather = 0
set enable_seqscan = off
set work_mem = '64MB'
set jit = off
as $$
declare
  v_weights sparsevec := groundwell.query_vector(p_terms);
begin
  return array(
    select (document_id, ordinal, score)::groundwell.scored_chunk from (
      select document_id, ordinal, scope_id, number, inner_product(terms, v_weights) as score
      from groundwell.chunks where document_id = any(p_document_ids) and p_terms <> '{}' offset 0) c
    where score > 0
    order by score desc, scope_id desc, number desc, document_id desc, ordinal limit p_limit);
end;
$$;
