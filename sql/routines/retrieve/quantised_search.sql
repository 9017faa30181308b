-- Searches a large scope by its binary codes, which index/quantisation.sql stores.

-- Quantises a query to five bit strings. The first is its binary code. The others use four
-- thresholds, so that the sum of their Hamming distances weighs each dimension by its magnitude in
-- the query.
create or replace function groundwell.quantise_query(p_embedding halfvec, p_centroid halfvec)
returns varbit[]
language plpgsql immutable strict
set search_path = public, extensions, pg_temp
as $$
declare
  v_width integer[] := array[vector_dims(p_embedding)];
  v_centroid vector := p_centroid;
  -- Subtract only part of the centroid from the query. A text's similarity to the centroid affects
  -- its rank, but the whole centroid would outweigh what is specific to the query.
  v_kept real :=
    least(1, l2_distance(p_embedding, p_centroid) / nullif(l2_norm(p_centroid), 0)) / 2;
  v_asked vector := p_embedding::vector - v_centroid * array_fill(1 - v_kept, v_width)::vector;
  v_typical float8 := vector_norm(v_asked) / sqrt(v_width[1]);
begin
  return array(
    select binary_quantize(v_asked - array_fill((level * v_typical)::real, v_width)::vector)
    from unnest('{0, -1.2, -0.4, 0.4, 1.2}'::float8[]) level);
end;
$$;

-- The hashes of the p_count texts whose binary codes are nearest, by a scan of the scope. Only rows
-- within a Hamming distance estimated from a 1/64 sample are sorted, because sorting every row
-- would take longer than reading it.
create or replace function groundwell.scan_quantised(
  p_scope_id integer, p_model_id smallint, p_asked varbit[], p_count integer
)
returns uuid[]
language plpgsql stable
set search_path = public, extensions, pg_temp
-- A bitmap scan reads each page once, which is quicker for a whole scope.
set enable_bitmapscan = on
set enable_indexscan = off
as $$
declare
  -- Copy the array's elements to variables, so that they are not extracted again for every row.
  v_plain varbit := p_asked[1];
  v_lowest varbit := p_asked[2];
  v_low varbit := p_asked[3];
  v_high varbit := p_asked[4];
  v_highest varbit := p_asked[5];
  v_farthest float8 := coalesce((
    select hamming_distance(bits, v_plain) from groundwell.signs
    where scope_id = p_scope_id and model_id = p_model_id
      and text_hash < '04000000-0000-0000-0000-000000000000'
    order by 1 offset (1000 + 2.5 * p_count) / 64 limit 1), 'infinity');
begin
  return array(
    select text_hash from groundwell.signs
    where scope_id = p_scope_id and model_id = p_model_id
      and hamming_distance(bits, v_plain) <= v_farthest
    order by hamming_distance(bits, v_lowest) + hamming_distance(bits, v_low)
      + hamming_distance(bits, v_high) + hamming_distance(bits, v_highest)
    limit p_count);
end;
$$;

create or replace function groundwell.walk_hnsw(
  p_scope_id integer, p_model_id smallint, p_asked varbit[], p_count integer
)
returns uuid[]
language plpgsql stable
set search_path = public, extensions, pg_temp
-- Force the index. With statistics from before an import, the planner would sort the whole scope.
set enable_sort = off
as $$
declare
  c_names constant text[] := '{hnsw.ef_search, hnsw.iterative_scan, hnsw.max_scan_tuples}';
  -- Walk the graph once, and then take the nearest of all the rows that the walk visited.
  v_ours text[] := array[least(4 * p_count / 3, 1000)::text, 'relaxed_order', '1'];
  v_callers text[] := array(select current_setting(name, true) from unnest(c_names) name);
  v_hashes uuid[];
begin
  -- Set these here and restore them below, because only a superuser may put them in a SET clause.
  perform set_config(name, value, true) from unnest(c_names, v_ours) s (name, value);
  -- The ids are constants, or the planner could not match the index's predicate.
  execute format(
    'select array(
      select text_hash from (
        select text_hash, bits from groundwell.signs where scope_id = %s and model_id = %s
        order by bits::bit(%s) <~> $1[1]::bit(%3$s) limit $2) walked
      order by (bits <~> $1[2]) + (bits <~> $1[3]) + (bits <~> $1[4]) + (bits <~> $1[5]) limit $3)',
    p_scope_id, p_model_id, length(p_asked[1]))
  into v_hashes using p_asked, 4 * p_count, p_count;
  perform set_config(name, value, true) from unnest(c_names, v_callers) s (name, value);
  return v_hashes;
end;
$$;

-- Approximate nearest neighbours: at least p_limit chunks, chosen by their binary codes and scored
-- exactly. None if the scope is not quantised.
create or replace function groundwell.chunks_near(
  p_scope_id integer, p_question groundwell.question, p_limit integer
)
returns table (document_id bigint, ordinal integer, score float8)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_model_id smallint := p_question.model_id;
  v_embedding halfvec := p_question.embedding;
  v_asked varbit[] := (
    select groundwell.quantise_query(v_embedding, centre) from groundwell.centres
    where scope_id = p_scope_id and model_id = v_model_id);
  -- Keep a few extra, to allow for texts that no chunk has any more.
  v_kept integer := 1.05 * p_limit + 40;
  -- Read more vectors for a model with few dimensions, since its shorter codes are less accurate.
  v_read integer := (300 + 2 * v_kept) * greatest(1, sqrt(768.0 / vector_dims(v_embedding)));
  v_hashes uuid[];
begin
  if v_asked is null then
    return;
  elsif groundwell.has_hnsw(p_scope_id, v_model_id) then
    -- Read half as many again, since a scope large enough for HNSW has more near ties.
    v_hashes := groundwell.walk_hnsw(p_scope_id, v_model_id, v_asked, v_read * 3 / 2);
  else
    v_hashes := groundwell.scan_quantised(p_scope_id, v_model_id, v_asked, v_read);
  end if;
  return query
  with near as (
    select v.text_hash, inner_product(v.embedding, v_embedding) as score from groundwell.vectors v
    where v.scope_id = p_scope_id and v.model_id = v_model_id and v.text_hash = any(v_hashes)
    order by 2 desc limit v_kept
  )
  select c.document_id, c.ordinal, near.score
  from near, lateral (
    select x.document_id, x.ordinal from groundwell.chunks x
    where x.scope_id = p_scope_id and x.text_hash = near.text_hash offset 0) c;
end;
$$;
