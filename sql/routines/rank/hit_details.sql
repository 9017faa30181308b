-- What a reply says besides the hits' text. A request asks for the optional parts in p_extras:
--   select     a list of columns, which are read from the live rows as the caller
--   highlight  true for the words of the hits that match the query

create or replace function groundwell.scope_and_similarity(
  p_question groundwell.question, p_document_id bigint, p_ordinal integer
)
returns table (scope text, similarity float8)
language plpgsql stable rows 1
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set jit = off
as $$
begin
  return query
  select (select nullif(s.scope_key::text collate "default", '') from groundwell.scopes s
      where s.id = c.scope_id),
    (select inner_product(v.embedding, p_question.embedding) from groundwell.vectors v
      where v.scope_id = c.scope_id and v.model_id = p_question.model_id
        and v.text_hash = c.text_hash)
  from groundwell.chunks c where c.document_id = p_document_id and c.ordinal = p_ordinal;
end;
$$;

-- The words of the hits, as they are written there, that have one of the query's terms. In a script
-- without spaces these are fragments, which match inside a longer run.
create or replace function groundwell.matching_words(p_retrieval groundwell.retrieval, p_hits jsonb)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    with words as materialized (
      select distinct string_to_table(regexp_replace((hit ->> 'content') collate pg_c_utf8,
        '[^[:alnum:]_\u0300-\u036f]+', ' ', 'g'), ' ') as word
      from jsonb_array_elements(p_hits) hit
    ),
    candidates as materialized (
      select distinct is_fragment,
        (case when is_fragment then piece else word end) collate "C" as token
      from words, string_to_array(groundwell.fold_text(word), ' ') pieces, unnest(pieces) piece,
        lateral (select cardinality(pieces) > 1 as is_fragment) split
    )
    select jsonb_build_object(
      'words', coalesce(jsonb_agg(token) filter (where not is_fragment), '[]'),
      'fragments', coalesce(jsonb_agg(token) filter (where is_fragment), '[]'))
    from candidates join (
      select t.token, bool_and(is_asked) as has_only_asked_terms
      from unnest(groundwell.languages_of((p_retrieval.access).scope_ids)) language,
        groundwell.token_terms(array(select token from candidates), language) t,
        lateral (select t.term in (select term from unnest(p_retrieval.terms)) as is_asked) compared
      group by 1 having bool_or(is_asked)) matched using (token)
    -- A pair of characters also has its first character as a term, which alone is no match.
    where has_only_asked_terms or not is_fragment);
end;
$$;

-- p_hits is a JSON array of chunks, each with its `source`, `source_id` and `content`.
create or replace function groundwell.hit_extras(
  p_retrieval groundwell.retrieval, p_hits jsonb, p_extras jsonb
)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select jsonb_build_object(
    'rows', groundwell.describe_selected((p_retrieval).tables, array(
      select s from groundwell.select_rows(
        groundwell.select_probes(current_user, (p_retrieval).tables, p_hits, p_extras -> 'select')
      ) as s
    )),
    'matching', case
      when p_extras -> 'highlight' = 'true'
        then groundwell.matching_words(p_retrieval, p_hits)
    end
  );
end;

select groundwell.grant_to_readers(array[
  'groundwell.matching_words',
  'groundwell.hit_extras'
]);
