-- Ranks code. Files are scored on all their signals, and a file's best chunk gets the file's score.
-- Each other chunk gets a share of it: its own match divided by the best match in any file.
-- docs/internals/code-search.md has what each signal is worth.

create or replace function groundwell.code_candidates(
  p_found groundwell.candidates, p_depth integer
)
returns table (document_id bigint, ordinal integer, keyword float8, vector float8)
language plpgsql stable rows 500
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
declare
  -- Subtract the last candidate's similarity, because models differ in what unrelated texts score.
  v_floor float8 := (p_found.vector[least(cardinality(p_found.vector), p_depth)]).score;
begin
  return query
  select document_id, ordinal, coalesce(k.score, 0),
    case when v.score is null then 0 else greatest(v.score - v_floor, 0) + 0.001 end
  from unnest(p_found.keyword) k full join unnest(p_found.vector) v using (document_id, ordinal)
  where k.score is not null or (v.score < p_found.min_similarity) is not true;
end;
$$;

create or replace function groundwell.chunk_defines(
  p_document_id bigint, p_ordinal integer, p_entity_type text
)
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return exists (
    select from groundwell.chunk_texts x,
      groundwell.entities_on_lines(x.document_id, x.start_line, x.end_line) e
    where x.document_id = p_document_id and x.ordinal = p_ordinal
      and e.entity_type = p_entity_type and e.line_number >= x.start_line);
end;
$$;

-- Ranks the candidates, and returns the best p_depth / 2. p_depth is the number of candidates from
-- each retriever.
create or replace function groundwell.rank_code(
  p_search groundwell.search, p_depth integer, p_explains boolean
)
returns groundwell.ranked_chunk[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
declare
  c_field_weight constant float8 := 0.25;
  c_typed_path constant float8 := 12;
  c_heading_weight constant float8 := 0.5;
  -- A file's chunks after these go to the very end.
  c_chunks_a_file constant integer := 5;
  c_tiny constant float8 := 1e-9;
  v_view groundwell.caller_view := p_search.caller;
  v_question groundwell.question := p_search.question;
  v_limit integer := p_depth / 2;
  v_entity_type text := v_question.filters ->> 'entity_type';
  v_weights sparsevec := groundwell.file_weights(p_search.query);
  v_roles jsonb := groundwell.role_weights(v_question.words);
  v_path text := '/' || substring(v_question.words from '^\s*(?:\./)?(\S+\.\w+)\s*$');
  -- How much a file's second and third nearest chunks add to its score. They add nothing in a
  -- search by vector alone, so that the nearest chunk comes first.
  v_support float8 := case when v_question.words is null then 0 else 0.5 end;
  -- The weight of import blocks. They match many names but rarely answer a question, so they rank
  -- low unless the search is for imports, for a file, for an entity type, or by vector alone.
  v_imports float8 := case
    when v_question.words !~* '\m(import|export|depend|require|include)'
      and v_path is null and v_entity_type is null then 0.1
    else 1 end;
  v_ranked groundwell.ranked_chunk[];
begin
  -- The steps are materialized, or a low row estimate makes the planner repeat one for every file.
  with candidates as materialized (
    select * from groundwell.code_candidates(p_search.candidates, p_depth)
  ),
  chunks as materialized (
    select document_id, ordinal, coalesce(d.score, 0) as definition,
      coalesce(c.keyword / greatest(max(c.keyword) over (), c_tiny), 0) as keyword,
      coalesce(c.vector / greatest(max(c.vector) over (), c_tiny), 0) as vector,
      row_number() over (partition by document_id order by c.vector desc nulls last) as nearness
    from candidates c full join groundwell.definition_scores(
      v_view, groundwell.wanted_documents(v_question, p_search.query, (v_view.access).document_ids),
      v_question.words, array(select distinct document_id from candidates where keyword > 0)
    ) d using (document_id, ordinal)
    where v_entity_type is null or groundwell.chunk_defines(document_id, ordinal, v_entity_type)
  ),
  files as (
    select c.*, (v_roles -> d.file_role)::float8 as role_weight,
      row_number() over (order by d.title collate "C", d.watch_id, d.source_key) as file_place,
      coalesce(right('/' || d.title, length(v_path)) = v_path, false) as is_typed
    from (
      select document_id, max(keyword) as keyword, max(definition) as definition,
        coalesce(sum(vector * v_support ^ (nearness - 1)) filter (where nearness <= 3), 0) as vector
      from chunks group by document_id
    ) c, lateral (
      select title, file_role, watch_id, source_key from groundwell.documents
      where id = c.document_id offset 0) d
  ),
  -- Score whole files only for the best v_limit, because reading a file's terms is expensive.
  fields as (
    select f.*, inner_product(t.body, v_weights) as body,
      inner_product(t.title, v_weights) as title,
      inner_product(t.symbols, v_weights) as symbols
    from (
      select * from files
      order by is_typed desc, role_weight * (keyword + vector + definition) desc, file_place
      limit v_limit
    ) f, lateral (
      select * from groundwell.document_terms where document_id = f.document_id offset 0) t
  ),
  evidence as materialized (
    select document_id, file_place, role_weight, keyword,
      vector / greatest(max(vector) over (), c_tiny) as vector,
      body / greatest(max(body) over (), c_tiny) as file,
      c_field_weight * title / greatest(max(title) over (), c_tiny)
        + c_typed_path * is_typed::integer as path,
      c_field_weight * symbols / greatest(max(symbols) over (), c_tiny) as symbols
    from fields
  ),
  -- Score the headings of the best chunks. Those past a file's tenth go last, so that one long file
  -- cannot take all the places.
  headings as materialized (
    select * from groundwell.heading_scores(array(
      select (document_id, ordinal, 0)::groundwell.scored_chunk
      from chunks c join evidence e using (document_id)
      where v_question.words is not null
      order by row_number() over (
          partition by document_id order by c.keyword + c.vector + c.definition desc, ordinal
        ) > 2 * c_chunks_a_file,
        e.role_weight * (c.definition + c.keyword + c.vector + e.file + e.path) desc,
        e.file_place, ordinal
      limit v_limit), p_search.query)
  ),
  matches as (
    select document_id, ordinal, definition, kind_weight, kind_weight * (keyword + vector
      + c_heading_weight * coalesce(h.score / greatest(max(h.score) over (), c_tiny), 0)) as match
    from chunks left join headings h using (document_id, ordinal), lateral (
      select case when h.is_imports and definition = 0 then v_imports else 1 end as kind_weight) k
    where keyword + vector + definition > 0
  ),
  placed as materialized (
    select document_id, ordinal, definition, place,
      case when place = 1 then kind_weight
        else match / greatest(max(match) over (), c_tiny) end as share,
      case when place <= c_chunks_a_file then 1 else c_tiny / place end as spread
    from (
      select *,
        row_number() over (
          partition by document_id order by match + definition desc, ordinal) as place
      from matches) m
  ),
  page as (
    select e.*, p.ordinal, s.factor, s.named, relevance * r.boost as recency,
      (relevance * (1 + coalesce(r.boost, 0)))::real as score
    from placed p join evidence e using (document_id)
    left join groundwell.recency_boosts(array(
      select document_id from evidence where v_question.filters -> 'prefer_recent' = 'true'
    )) r using (document_id), lateral (
      select e.role_weight * p.spread * p.share as factor,
        e.role_weight * p.spread * p.definition as named) s, lateral (
      select s.named + s.factor * (e.keyword + e.vector + e.file + e.path + e.symbols) as relevance
    ) summed
    where p.place = 1 or v_question.filters ->> 'group_by' is null
    order by score desc, e.file_place, ordinal limit v_limit
  )
  select coalesce(array_agg((document_id, ordinal, 0, 0, true, score, score,
    case when p_explains then jsonb_strip_nulls(jsonb_build_object(
      'keyword', factor * keyword, 'vector', factor * vector, 'file', factor * file,
      'path', factor * path, 'symbols', factor * symbols, 'definition', named, 'recency', recency))
    end)::groundwell.ranked_chunk order by score desc, file_place, ordinal), '{}')
  into v_ranked from page;
  return v_ranked;
end;
$$;
