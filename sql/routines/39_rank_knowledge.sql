-- Ranks the windows of documents and transcripts.

create or replace function groundwell.rank_knowledge(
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
begin
  return query
  with scaled as (
    select document_id, ordinal, coalesce(k.score / max(k.score) over (), 0) as keyword,
      coalesce(greatest(v.score, 0) / greatest(max(v.score) over (), 1e-9), 0) as vector
    from groundwell.keyword_scores(p_access, v_weights.by_chunk, v_depth) k
    full join groundwell.vector_scores(p_access, p_question, v_depth) v using (document_id, ordinal)
  )
  select document_id, ordinal, keyword + vector, to_jsonb(s) - 'document_id' - 'ordinal'
  from scaled s order by 3 desc, 1, 2 limit p_limit;
end;
$$;
