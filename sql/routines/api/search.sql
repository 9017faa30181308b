-- The search RPC of the functions, for code and knowledge alike.

-- Builds the JSON reply of a search. Chunks are grouped by document, in text order, and `place`
-- gives the rank of each match. A document is identified by its best rank, because real ids would
-- reveal how many hidden rows exist.
create or replace function groundwell.search_reply(p_search groundwell.search, p_highlights boolean)
returns json
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_best record := groundwell.best_spots(p_search);
  v_chunks json;
  v_document_ids bigint[];
  v_documents bigint[];
  v_texts text[];
  v_titles text[];
begin
  select coalesce(json_agg(shown), '[]'), array_agg(c.document_id), array_agg(c.document),
    array_agg(c.content) filter (where p_highlights),
    array_agg(nullif(c.path, c.source_id)) filter (where p_highlights)
  into v_chunks, v_document_ids, v_documents, v_texts, v_titles
  from (
    -- Remove repeats: a chunk can be both the neighbour of one match and itself a match in a later
    -- round of ranking.
    select distinct on (document, ordinal) *, min(place) over (partition by document_id) as document
    from groundwell.describe_chunks(v_best.chunks, p_search) order by document, ordinal, place
  ) c, lateral (
    select document, ordinal, case when is_match then place end as place, windows_before, relevance,
      score, source, source_id, path, source_type, document_date, language, start_offset,
        end_offset,
      heading, context, content, start_line, end_line, page, speaker, seconds, turns, scope,
      similarity) shown;
  return json_build_object(
    'collection', groundwell.describe_collection((p_search.question).collection),
    'freshness', groundwell.search_freshness((p_search.caller).access, p_search.question),
    'more', v_best.more,
    'chunks', v_chunks,
    'exchanges', case when (p_search.candidates).neighbours = '{}' then '[]' else (
      select coalesce(json_agg(json_build_object(
        'document', v_documents[array_position(v_document_ids, document_id)],
        'before', before, 'after', after) order by array_position(v_document_ids, document_id)),
          '[]')
      from groundwell.exchanges((p_search.candidates).neighbours, v_document_ids)) end,
    'highlights', case when v_texts is not null then groundwell.highlights(p_search, v_texts,
      false) end,
    'path_highlights',
    case when v_titles is not null then groundwell.highlights(p_search, v_titles, true) end);
end;
$$;

-- Returns chunks and freshness from one snapshot, as one JSON value, so that the API's row limit
-- cannot cut it. p_limit is the page size, and p_count the number of hits wanted from the first on.
-- Arguments have defaults because a GET cannot send a null.
--
-- p_extras may have `select`, a list of columns to read from the live rows as the caller;
-- `highlight`, to mark the query's words in chunks and titles; and `relevant`, to return no chunks
-- unless one is relevant (see rank/relevance.sql).
create or replace function public.groundwell_search(
  p_collection text,
  p_scope text default null,
  p_query text default null,
  p_embedding text default null,
  p_model text default null,
  p_filters jsonb default null,
  p_limit integer default null,
  p_count integer default null,
  p_extras jsonb default null
)
returns json
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  -- noqa: disable=RF02
  select
    case
      when p_extras -> 'select' is null then reply
      else (
        reply::jsonb || jsonb_build_object('rows', groundwell.selected_rows(
          (search.caller).tables, (reply -> 'chunks')::jsonb, p_extras -> 'select'
        ))
      )::json
    end
  from
    groundwell.retrieve(
      p_scope,
      groundwell.ask(
        p_collection, p_query, groundwell.read_vector(p_embedding), p_model, p_filters,
        p_limit, p_count, 'reply'
      )
    ) as search, -- noqa: RF04
    groundwell.search_reply(
      case
        when p_extras @> '{"relevant": true}' then groundwell.only_if_relevant(search)
        else search
      end,
      p_extras @> '{"highlight": true}'
    ) as reply;
end;

select groundwell.plan_for_index_reads(array['groundwell.search_reply']);
select groundwell.grant_to_readers(array['groundwell.search_reply', 'public.groundwell_search']);
