-- Ranks code: a chunk's own evidence, plus its file's.

create or replace function groundwell.rank_code(
  p_access groundwell.access, p_question groundwell.question, p_limit integer
)
returns table (document_id bigint, ordinal integer, score float8, signals jsonb)
language plpgsql stable
set search_path = public, extensions, pg_temp
set jit = off
as $$
#variable_conflict use_column
declare
  v_weights record := groundwell.query_weights(p_access.scope_id, p_question.words);
  v_depth integer := greatest(300, 3 * p_limit);
  v_entity_type text := p_question.filters ->> 'entity_type';
begin
  return query
  with candidates as (
    select document_id, ordinal, coalesce(k.score, 0) as keyword,
      coalesce(v.score - min(v.score) over () + 0.01, 0) as vector
    from groundwell.keyword_scores(p_access, v_weights.by_chunk, v_depth) k
    full join groundwell.vector_scores(p_access, p_question, v_depth) v using (document_id, ordinal)
  ),
  raw as (
    select c.*, inner_product(t.body, v_weights.by_document) as file,
      inner_product(t.title, v_weights.by_document) as path,
      inner_product(t.symbols, v_weights.by_document) as symbols
    from candidates c join groundwell.document_terms t using (document_id)
    where v_entity_type is null or exists (
      select from groundwell.entities e join groundwell.chunk_texts x using (document_id)
      where e.document_id = c.document_id and x.ordinal = c.ordinal
        and e.entity_type = v_entity_type and e.line_number between x.start_line and x.end_line)
  ),
  scaled as (
    select document_id, ordinal,
      keyword / greatest(max(keyword) over (), 1e-9) as keyword,
      vector / greatest(max(vector) over (), 1e-9) as vector,
      0.7 * file / greatest(max(file) over (), 1e-9) as file,
      0.3 * path / greatest(max(path) over (), 1e-9) as path,
      0.3 * symbols / greatest(max(symbols) over (), 1e-9) as symbols
    from raw
  )
  select document_id, ordinal, keyword + vector + file + path + symbols,
    to_jsonb(s) - 'document_id' - 'ordinal'
  from scaled s order by 3 desc, 1, 2 limit p_limit;
end;
$$;
