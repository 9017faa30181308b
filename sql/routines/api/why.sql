-- Where one document stands in a search, and what stands in its way.

-- The names of the filters that leave the document out, each tried alone.
create or replace function groundwell.failed_filters(p_document_id bigint, p_filters jsonb)
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select key from jsonb_each(p_filters)
    where groundwell.filter_documents(array[p_document_id], jsonb_build_object(key, value)) = '{}'
    order by key);
end;
$$;

-- The query's words that count, in order, and whether the document holds each in some form.
create or replace function groundwell.matched_query_words(
  p_access groundwell.access, p_document_id bigint, p_query text
)
returns table (word text, is_held boolean)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  select w.word::text collate "default", bool_or(t.term in (
    select u.term from groundwell.chunks c, groundwell.unpack(c.terms) u
    where c.document_id = p_document_id))
  from (
    select m[1] as word, min(place) as place
    from regexp_matches(p_query collate pg_c_utf8, '[^[:space:]!-/:-@[-^`{-~]+', 'g')
      with ordinality r (m, place)
    group by 1
  ) w, groundwell.terms(w.word, groundwell.languages_of(p_access.scope_ids)) t
  where t.term in (select q.term from groundwell.query_terms(p_access.scope_ids, p_query) q)
  group by w.word, w.place order by w.place;
end;
$$;

-- The document's best chunk among the first p_depth, and the best of the first few documents
-- above it. Null if it is not among them. With p_span, only a chunk that starts in it counts, and
-- the rest of the document competes as another document would.
create or replace function groundwell.document_rank(
  p_access groundwell.access, p_document_id bigint, p_question groundwell.question, p_depth integer,
  p_span int4range
)
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_retrieval groundwell.retrieval;
begin
  v_retrieval.access := p_access;
  v_retrieval.question := p_question;
  v_retrieval.result_limit := p_depth;
  v_retrieval := groundwell.scan_listed(groundwell.weigh_query(v_retrieval));
  return (
    with best as (
      select distinct on (r.document_id, is_own) r.*,
        r.document_id = p_document_id and r.ordinal in (
          select ordinal from groundwell.chunks
          where document_id = p_document_id and start_offset <@ p_span) as is_own
      from groundwell.rank(v_retrieval) with ordinality r
      order by r.document_id, is_own, r.ordinality
    ),
    placed as materialized (select *, row_number() over (order by ordinality) as place from best)
    select jsonb_agg(jsonb_build_object(
      'rank', p.place, 'score', p.score, 'signals', p.signals,
      'path', c.path, 'start_line', c.start_line, 'end_line', c.end_line) order by p.place)
    from placed own
    join placed p on p.place = own.place or p.place <= least(own.place, 5),
      groundwell.chunk_details(p.document_id, p.ordinal) c
    where own.is_own);
end;
$$;

-- p_access covers the request's scopes. p_filtered is the part that `sources` and `where` leave, or
-- null without them.
create or replace function groundwell.why(
  p_access groundwell.access, p_filtered groundwell.access, p_target jsonb, p_query text,
  p_embedding vector, p_model text, p_filters jsonb, p_depth integer
)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  c_deepest constant integer := 1000;
  v_question groundwell.question :=
    groundwell.ask(p_access.collection, p_query, p_embedding, p_model, p_filters);
  v_found record := groundwell.look_up(p_access, p_target);
  v_id bigint := v_found.document_id;
  v_span int4range :=
    int4range((p_target #>> '{span,0}')::integer, (p_target #>> '{span,1}')::integer);
  v_failed text[];
begin
  perform groundwell.check_limit('p_depth', p_depth, 25000);
  if v_id is null then
    return v_found.reply;
  end if;
  v_failed := groundwell.failed_filters(v_id, v_question.filters);
  if v_id <> all(p_filtered.document_ids) then
    v_failed := v_failed || case
      when not p_filters -> 'sources' ? (v_found.reply #>> '{documents,0,source}') then 'sources'
      else 'where' end;
  end if;
  p_access := coalesce(p_filtered, p_access);
  if v_failed <> '{}' then
    return v_found.reply || jsonb_build_object('failed_filters', v_failed);
  end if;
  return v_found.reply || jsonb_build_object(
    'words', array(
      select jsonb_build_array(word, is_held) from groundwell.matched_query_words(p_access, v_id, p_query)),
    'unembedded', (
      select count(*) from groundwell.unembedded_chunks(p_access) where document_id = v_id),
    'depth', greatest(c_deepest, p_depth),
    -- Scores are scaled among the candidates, so the search's own depth comes first.
    'standing', coalesce(
      groundwell.document_rank(p_access, v_id, v_question, p_depth, v_span),
      groundwell.document_rank(p_access, v_id, v_question, greatest(c_deepest, p_depth), v_span), '[]'));
end;
$$;

create or replace function public.groundwell_why(
  p_collection text, p_scope text, p_target jsonb, p_query text, p_embedding vector, p_model text,
  p_filters jsonb, p_depth integer
)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.why(
    groundwell.access_to(p_collection, p_scope, true, p_filters - '{sources,where}'::text[]),
    case
      when p_filters ?| '{sources,where}'
        then groundwell.access_to(p_collection, p_scope, false, p_filters)
    end,
    p_target, p_query, p_embedding, p_model, p_filters, p_depth
  );
end;

select groundwell.grant_to_readers(array['groundwell.why', 'public.groundwell_why']);
