-- Explains one document's rank in a search, or why the search leaves it out.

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

-- The query's words, except ignored ones, each with whether the document holds it in any spelling
-- that the search accepts.
create or replace function groundwell.held_words(p_query groundwell.query, p_document_id bigint)
returns table (word text, role text, is_held boolean)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  select w.word, w.role, exists (
    select from unnest(p_query.alternatives) a, groundwell.chunks c
    where a.word = w.ordinality and c.document_id = p_document_id
      and least(inner_product(c.terms, a.in_text), inner_product(c.terms, a.second_half)) > 0)
  from unnest(p_query.words) with ordinality w where w.role in ('counted', 'required', 'excluded')
  order by w.ordinality;
end;
$$;

-- The best chunk of this document, and of up to five documents above it, in one round of ranking (a
-- tier; see retrieve/depth.sql). Null if the document is not among that round's candidates. With
-- p_span, only chunks that start in the span count as this document; its other chunks compete like
-- another document.
create or replace function groundwell.document_rank(
  p_search groundwell.search, p_tier integer, p_document_id bigint, p_span int4range
)
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_ranked groundwell.ranked_chunk[] := groundwell.rank(p_search, p_tier, p_explains => true);
begin
  return (
    with best as (
      select distinct on (r.document_id, is_own) r.*,
        r.document_id = p_document_id and r.ordinal in (
          select ordinal from groundwell.chunks
          where document_id = p_document_id and start_offset <@ p_span) as is_own
      from unnest(v_ranked) with ordinality r
      order by r.document_id, is_own, r.ordinality
    ),
    placed as materialized (select *, row_number() over (order by ordinality) as place from best)
    select jsonb_agg(jsonb_build_object(
      'rank', p.place, 'score', p.score,
      -- Keep seven digits, as a score has. Further ones depend on the order in which a sum was
      -- added up, and so on the order in which rows were indexed, hidden ones too.
      'signals', (
        select jsonb_object_agg(key, to_char(value::float8, '9.999999EEEE')::float8)
        from jsonb_each_text(p.signals)),
      'path', c.path, 'source_id', c.source_id, 'start_line', c.start_line, 'end_line', c.end_line
    ) order by p.place)
    from placed own
    join placed p on p.place = own.place or p.place <= least(own.place, 5),
      groundwell.describe_chunks(array[v_ranked[p.ordinality]], p_search) c
    where own.is_own);
end;
$$;

-- Explains the document that p_target names. p_access covers the request's scopes. p_filtered is
-- the same with `sources` and `where` applied, or null if the request has neither.
create or replace function groundwell.why(
  p_access groundwell.access, p_filtered groundwell.access, p_search groundwell.search,
  p_target jsonb
)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_filters jsonb := (p_search.question).filters;
  v_found record := groundwell.look_up(p_access, p_target);
  v_id bigint := v_found.document_id;
  v_span int4range :=
    int4range((p_target #>> '{span,0}')::integer, (p_target #>> '{span,1}')::integer);
  v_failed text[];
  v_ranks jsonb;
begin
  if v_id is null then
    return v_found.reply;
  end if;
  v_failed := groundwell.failed_filters(v_id, v_filters);
  if v_id <> all(p_filtered.document_ids) then
    v_failed := v_failed || case
      when not v_filters -> 'sources' ? (v_found.reply #>> '{documents,0,source}') then 'sources'
      else 'where' end;
  end if;
  if v_failed <> '{}' then
    return v_found.reply || jsonb_build_object('failed_filters', v_failed);
  end if;
  for tier in 0..groundwell.last_tier(p_search.question, p_search.caller) loop
    v_ranks := groundwell.document_rank(p_search, tier, v_id, v_span);
    exit when v_ranks is not null;
  end loop;
  return v_found.reply || jsonb_build_object(
    'words', array(select to_jsonb(w) from groundwell.held_words(p_search.query, v_id) w),
    'unembedded', (
      select count(*) from groundwell.unembedded_chunks(p_access) where document_id = v_id),
    'ranks', coalesce(v_ranks, '[]'));
end;
$$;

-- The arguments after p_target are those of groundwell_search, so that the same search is
-- explained.
create or replace function public.groundwell_why(
  p_collection text, p_scope text, p_target jsonb, p_query text, p_embedding vector, p_model text,
  p_filters jsonb, p_limit integer, p_count integer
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
    groundwell.retrieve(p_scope, groundwell.ask(
      p_collection, p_query, p_embedding, p_model, p_filters, p_limit, p_count, 'ranking'
    )),
    p_target
  );
end;

select groundwell.plan_for_index_reads(array['groundwell.why']);
select groundwell.grant_to_readers(array['groundwell.why', 'public.groundwell_why']);
