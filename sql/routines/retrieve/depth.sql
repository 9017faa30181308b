-- How many candidates each retriever gives. They are ranked in rounds of growing size, called
-- "tiers".
--
-- Ranking more candidates can order the first ones differently. So that every page is a slice of
-- one list, the first tier depends only on the page's size. Each further tier has four times as
-- many candidates, and its new hits go behind those of the tiers before it.

-- Whether nearly every row is one chunk.
create or replace function groundwell.has_short_rows(p_view groundwell.caller_view)
returns boolean
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return p_view.chunk_count <= 1.05 * p_view.document_count;
end;
$$;

-- Whether the search is by keywords among short rows, where few signals can change the keyword
-- retriever's order.
create or replace function groundwell.keeps_keyword_order(
  p_question groundwell.question, p_view groundwell.caller_view
)
returns boolean
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return p_question.embedding is null and p_question.collection <> 'code'
    and not p_question.filters @> '{"prefer_recent": true}'
    and groundwell.has_short_rows(p_view) and not groundwell.has_threads(p_view);
end;
$$;

-- How many of the p_limit chunks from the posting lists must be exactly the best.
create or replace function groundwell.exact_count(
  p_question groundwell.question, p_view groundwell.caller_view, p_limit integer
)
returns integer
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  -- Return 0 for code: a code search takes so many candidates that MaxScore could skip no list,
  -- and other signals reorder them anyway.
  return case when p_question.collection = 'code' then 0
    when groundwell.keeps_keyword_order(p_question, p_view)
      then least(p_limit, greatest(1.5 * p_question.hit_count, p_limit - 24))
    else p_limit end;
end;
$$;

-- How many candidates each retriever gives in one tier (round of ranking). Tier 0 is for the first
-- page, and each later one is four times as large.
create or replace function groundwell.tier_depth(
  p_question groundwell.question, p_view groundwell.caller_view, p_tier integer
)
returns groundwell.depth
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  c_most_chunks constant integer := 30000;
  v_size integer := p_question.page_size;
  v_chunks float8;
  v_documents integer := case when p_question.filters ->> 'group_by' = 'row' then v_size else 0 end;
  v_windows_a_row float8 := p_view.chunk_count::float8 / greatest(p_view.document_count, 1);
begin
  if p_question.purpose = 'nearest' then
    return (v_size, 0);
  elsif p_question.collection = 'code' then
    -- Take ten times as many with an entity_type filter, since few chunks pass it.
    v_chunks := greatest(2 * v_size,
      case when p_question.filters ->> 'entity_type' is null then 150 else 1500 end);
    -- Cover at least ten files, so that one huge file or a folder of generated ones cannot push all
    -- others off the page.
    v_documents := greatest(v_documents, 10);
  elsif p_question.filters -> 'prefer_recent' = 'true' then
    v_chunks := 5 * greatest(60, v_size);
  elsif groundwell.keeps_keyword_order(p_question, p_view) then
    v_chunks := greatest(30, 1.5 * v_size);
  else
    -- A chunk is scored with its neighbours, so long documents need more candidates than short rows
    -- do.
    v_chunks := greatest(60, 2 * v_size) * least(5, greatest(1, v_windows_a_row ^ 2));
  end if;
  return (least(v_chunks * 4 ^ p_tier, c_most_chunks)::integer,
    least(v_documents * 4 ^ p_tier, c_most_chunks)::integer);
end;
$$;

-- The number of the last round of ranking (tier) that is expected to be needed for all the wanted
-- hits. Rounds count from 0, and each takes four times as many candidates.
create or replace function groundwell.last_tier(
  p_question groundwell.question, p_view groundwell.caller_view
)
returns integer
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_hits float8 := p_question.page_size;
begin
  if p_question.hit_count <= v_hits then
    return 0;
  elsif groundwell.has_short_rows(p_view) and p_question.collection <> 'code' then
    -- Each candidate is a row, and so a hit.
    v_hits := (groundwell.tier_depth(p_question, p_view, 0)).chunks;
  elsif p_question.filters ->> 'group_by' is null then
    v_hits := 2 * v_hits + 10;
  end if;
  return greatest(ceil(ln(p_question.hit_count / v_hits) / ln(4::float8) - 1e-9), 0);
end;
$$;

-- Sorts chunks by score, and breaks ties by their own rows: the one written last comes first. The
-- retrievers break ties in indexing order, which hidden rows can change.
create or replace function groundwell.with_stable_ties(p_chunks groundwell.scored_chunk[])
returns groundwell.scored_chunk[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if cardinality(p_chunks) < 2 then
    return p_chunks;
  end if;
  return array(
    select (c.document_id, c.ordinal, c.score::real)::groundwell.scored_chunk
    from unnest(p_chunks) c, lateral (
      select changed_at, watch_id, source_key from groundwell.documents
      where id = c.document_id offset 0) d
    order by c.score::real desc, d.changed_at desc, d.watch_id desc, d.source_key desc, c.ordinal);
end;
$$;

create or replace function groundwell.chunks_of(
  p_chunks groundwell.scored_chunk[], p_document_ids bigint[]
)
returns groundwell.scored_chunk[]
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  if p_chunks = '{}' then
    return p_chunks;
  end if;
  return array(
    select c from unnest(p_chunks) c
    where (c.document_id in (select unnest(p_document_ids))) is true);
end;
$$;

-- Keeps the best p_depth.chunks chunks. Beyond those, it keeps the best chunk of each of the first
-- p_depth.documents source files or rows. `filled` is 1 or more if there were enough.
create or replace function groundwell.cut_to_depth(
  p_chunks groundwell.scored_chunk[], p_depth groundwell.depth,
  out chunks groundwell.scored_chunk[], out filled float8
)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_places bigint[];
begin
  chunks := p_chunks[:p_depth.chunks];
  filled := cardinality(p_chunks)::float8 / p_depth.chunks;
  if p_depth.documents = 0 or p_chunks = '{}' then
    return;
  end if;
  v_places := array(
    select place from (
      select document_id, min(ordinality) as place from unnest(p_chunks) with ordinality
      group by 1 order by 2 offset 0) c
    where (select file_role from groundwell.documents where id = c.document_id)
      not in ('test', 'generated', 'vendored')
    limit p_depth.documents);
  filled := least(filled, cardinality(v_places)::float8 / p_depth.documents);
  if v_places[cardinality(v_places)] > p_depth.chunks then
    chunks := chunks
      || array(select p_chunks[place] from unnest(v_places) place where place > p_depth.chunks);
  end if;
end;
$$;
