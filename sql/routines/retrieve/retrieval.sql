-- Rank first, then check. The index gives its best chunks, and the app's tables are asked about
-- those rows only. If too few pass, it gives more, once. If that fails too, the caller's rows are
-- listed and scanned. Either way the result is the best chunks among those that the caller may see.
--
-- The index is read with the owner's rights and the app's tables with the caller's, so
-- groundwell.retrieve alternates between the two until no probe is left. The steps are:
--   scopes      which of several scopes the caller has rows in, so that no other affects a score
--   first       the best candidates
--   wider       as many more as the first step's pass rate calls for
--   list        every row that the caller can select
--   neighbours  the messages around the candidates, unless every row was listed

create or replace function groundwell.weigh_query(p_retrieval groundwell.retrieval)
returns groundwell.retrieval
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_scope_ids integer[] := (p_retrieval.access).scope_ids;
  v_question groundwell.question := p_retrieval.question;
begin
  if (p_retrieval.access).collection = 'code' then
    p_retrieval.terms := groundwell.code_terms(v_scope_ids, v_question.words);
    p_retrieval.depth := groundwell.code_depth(v_question, p_retrieval.result_limit);
    -- One huge file, or a folder of generated ones, must not push all others off the page.
    p_retrieval.min_documents := 10;
  else
    p_retrieval.terms := groundwell.knowledge_terms(v_scope_ids, v_question.words);
    p_retrieval.depth :=
      groundwell.knowledge_depth(v_scope_ids, v_question, p_retrieval.result_limit);
    p_retrieval.min_documents := 0;
  end if;
  p_retrieval.phrases := coalesce(groundwell.phrase_patterns(v_question.words), '{}');
  if v_question.filters -> 'prefix' = 'true' then
    p_retrieval.terms := groundwell.complete_last_word(p_retrieval, groundwell.most_completions());
  end if;
  if v_question.filters ->> 'group_by' = 'row' then
    p_retrieval.min_documents := greatest(p_retrieval.min_documents, p_retrieval.result_limit);
  end if;
  if p_retrieval.purpose = 'nearest' then
    p_retrieval.depth := p_retrieval.result_limit;
    p_retrieval.min_documents := 0;
  end if;
  return p_retrieval;
end;
$$;

create or replace function groundwell.chunks_of(
  p_candidates groundwell.candidates, p_document_ids bigint[]
)
returns groundwell.candidates
language plpgsql immutable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
as $$
begin
  return (array(
    select c from unnest(p_candidates.chunks) c
    where (c.document_id in (select unnest(p_document_ids))) is true), p_candidates.is_complete);
end;
$$;

-- Cuts the chunks down to the retrieval's depth, but keeps the best chunk of each of the first
-- min_documents. `filled` is 1 or more if there were enough.
create or replace function groundwell.cut_to_depth(
  p_retrieval groundwell.retrieval, p_candidates groundwell.candidates,
  out kept groundwell.candidates, out filled float8
)
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set jit = off
as $$
declare
  v_places bigint[] := array(
    select place from (
      select document_id, min(ordinality) as place from unnest(p_candidates.chunks) with ordinality
      group by 1 order by 2 offset 0) c
    where (select file_role from groundwell.documents where id = c.document_id)
      not in ('test', 'generated', 'vendored')
    limit p_retrieval.min_documents);
begin
  kept := (p_candidates.chunks[:p_retrieval.depth] || array(
    select p_candidates.chunks[place] from unnest(v_places) place where place > p_retrieval.depth),
    p_candidates.is_complete);
  filled := case when p_candidates.is_complete then 1 else least(
    cardinality(p_candidates.chunks)::float8 / p_retrieval.depth,
    cardinality(v_places)::float8 / nullif(p_retrieval.min_documents, 0)) end;
end;
$$;

-- Probes for the rows of these documents, and for the backlog.
create or replace function groundwell.document_probes(
  p_retrieval groundwell.retrieval, p_document_ids bigint[]
)
returns groundwell.probe[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set jit = off
as $$
begin
  return array(
    select p from unnest(p_retrieval.tables) t
    left join (
      select watch_id, array_agg(source_key) as source_keys from groundwell.documents
      where id = any(p_document_ids) group by 1) d on d.watch_id = (t.watch).id,
      groundwell.probes_with_backlog(t, d.source_keys collate "default",
        (p_retrieval.access).scope_ids, p_retrieval.purpose) p
    where t.fault is null);
end;
$$;

create or replace function groundwell.fetch_candidates(
  p_retrieval groundwell.retrieval, p_step text, p_count integer
)
returns groundwell.retrieval
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_scope_ids integer[] := (p_retrieval.access).scope_ids;
  v_question groundwell.question := p_retrieval.question;
  v_keyword groundwell.candidates := groundwell.keyword_candidates(
    v_scope_ids, p_retrieval.terms, p_count, groundwell.phrase_terms(p_retrieval),
    -- Code takes so many candidates that MaxScore could skip no list, and other signals order them.
    p_is_approximate => (p_retrieval.access).collection = 'code');
  v_vector groundwell.candidates := groundwell.vector_candidates(
    v_scope_ids, case when p_retrieval.phrases = '{}' then v_question end, p_count);
  v_document_ids bigint[];
begin
  v_keyword.chunks := groundwell.with_phrases(v_keyword.chunks, p_retrieval.phrases);
  v_document_ids :=
    array(select distinct document_id from unnest(v_keyword.chunks || v_vector.chunks));
  if (p_retrieval.access).collection = 'code' then
    v_document_ids :=
      v_document_ids || groundwell.defining_documents(v_scope_ids, v_question.words);
  end if;
  v_document_ids := groundwell.filter_documents(v_document_ids, v_question.filters);
  p_retrieval.keyword := groundwell.chunks_of(v_keyword, v_document_ids);
  p_retrieval.vector := groundwell.chunks_of(v_vector, v_document_ids);
  p_retrieval.step := p_step;
  p_retrieval.fetched := p_count;
  p_retrieval.probes := groundwell.document_probes(p_retrieval, v_document_ids);
  return p_retrieval;
end;
$$;

-- Where the index's own filters leave few documents, only their rows are listed.
create or replace function groundwell.list_rows(p_retrieval groundwell.retrieval)
returns groundwell.retrieval
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  c_most_keys constant integer := 20000;
  v_filters jsonb := (p_retrieval.question).filters;
  v_document_ids bigint[];
begin
  if groundwell.has_document_filter(v_filters) then
    v_document_ids := groundwell.filter_documents(null, v_filters, (p_retrieval.access).scope_ids);
  end if;
  if cardinality(v_document_ids) <= c_most_keys then
    p_retrieval.step := 'list filtered';
    p_retrieval.probes := groundwell.document_probes(p_retrieval, v_document_ids);
  else
    p_retrieval.step := 'list';
    p_retrieval.probes := groundwell.listing_probes(p_retrieval.tables, p_with_titles => false);
  end if;
  return p_retrieval;
end;
$$;

-- Ends a retrieval whose access covers every row that could match.
create or replace function groundwell.scan_listed(p_retrieval groundwell.retrieval)
returns groundwell.retrieval
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_question groundwell.question := p_retrieval.question;
  v_document_ids bigint[] :=
    groundwell.filter_documents((p_retrieval.access).document_ids, v_question.filters);
  v_has_phrases boolean := p_retrieval.phrases <> '{}';
  v_limit integer :=
    case when p_retrieval.min_documents = 0 and not v_has_phrases then p_retrieval.depth end;
  v_revised groundwell.retrieval;
begin
  p_retrieval.keyword := (groundwell.cut_to_depth(p_retrieval, (groundwell.with_phrases(
    groundwell.keyword_scan(v_document_ids, p_retrieval.terms, v_limit), p_retrieval.phrases
  ), true))).kept;
  p_retrieval.vector := (groundwell.cut_to_depth(p_retrieval, (groundwell.vector_scan(
    v_document_ids, case when not v_has_phrases then v_question end, v_limit), true))).kept;
  p_retrieval.probes := '{}';
  v_revised := groundwell.revised_query(p_retrieval);
  if not (v_revised is null) then
    return groundwell.scan_listed(v_revised);
  end if;
  p_retrieval.neighbours :=
    groundwell.visible_neighbours(p_retrieval, groundwell.stored_neighbours(p_retrieval));
  return p_retrieval;
end;
$$;

-- Ends a retrieval whose candidates have passed, unless some of them are messages. The candidates
-- are asked about again with their neighbours, so that one access covers all that can be shown.
create or replace function groundwell.ask_about_neighbours(p_retrieval groundwell.retrieval)
returns groundwell.retrieval
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  p_retrieval.neighbours := groundwell.stored_neighbours(p_retrieval);
  if p_retrieval.neighbours <> '{}' then
    p_retrieval.step := 'neighbours';
    p_retrieval.probes := groundwell.document_probes(p_retrieval, array(
      select document_id from unnest(p_retrieval.neighbours)
      union
      select document_id from unnest((p_retrieval.keyword).chunks || (p_retrieval.vector).chunks)));
  end if;
  return p_retrieval;
end;
$$;

create or replace function groundwell.start_ranking(p_retrieval groundwell.retrieval)
returns groundwell.retrieval
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_question groundwell.question := p_retrieval.question;
  v_overfetch_factor float8 := case
    when groundwell.has_document_filter(v_question.filters) or v_question.filters ? 'where' then 2.6
    else 1.2 end;
begin
  if v_question.words is null and v_question.embedding is null then
    p_retrieval.step := 'backlog';
    p_retrieval.probes := groundwell.document_probes(p_retrieval, '{}');
    return p_retrieval;
  end if;
  p_retrieval := groundwell.weigh_query(p_retrieval);
  return groundwell.fetch_candidates(
    p_retrieval, 'first', (v_overfetch_factor * p_retrieval.depth + 10)::integer);
end;
$$;

create or replace function groundwell.start_retrieval(
  p_collection text, p_role name, p_scope text, p_question groundwell.question, p_limit integer,
  p_purpose text
)
returns groundwell.retrieval
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_retrieval groundwell.retrieval;
  v_scope_keys text[];
begin
  perform groundwell.check_limit('p_limit', p_limit, 25000);
  v_retrieval.question := p_question;
  v_retrieval.result_limit := p_limit;
  v_retrieval.purpose := p_purpose;
  v_retrieval.tables :=
    groundwell.searched_tables(p_collection, p_role, p_scope, p_question.filters);
  v_retrieval.access := groundwell.empty_access(p_collection, v_retrieval.tables);
  if cardinality((v_retrieval.access).scope_ids) <= 1 then
    return groundwell.start_ranking(v_retrieval);
  end if;

  v_scope_keys := array(
    select scope_key from groundwell.scopes where id = any((v_retrieval.access).scope_ids));
  v_retrieval.step := 'scopes';
  v_retrieval.probes := array(
    select groundwell.make_probe(t, format(
      -- Under a policy, a cast inside the condition would keep the planner from using an index.
      'select array(select k from unnest($1, $1%s[]) wanted (k, typed)
        where exists (select from %s t where %s and %s = wanted.typed)), null',
      coalesce(groundwell.scope_cast_sql(t.watch), '::text'), (t.watch).source,
      groundwell.indexed_sql(t.watch), groundwell.scope_sql(t.watch)),
      case when (t.watch).scope_column is null then '{""}'
        else coalesce(t.scope_keys, groundwell.scope_keys_of(t.watch, v_scope_keys)) end)
    from unnest(v_retrieval.tables) t where t.fault is null);
  return v_retrieval;
end;
$$;

-- Takes the answers to the last probes, and decides what to ask next.
create or replace function groundwell.continue_retrieval(
  p_retrieval groundwell.retrieval, p_selections groundwell.selection[]
)
returns groundwell.retrieval
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  -- Beyond this, a listing is likely to be quicker.
  c_most_candidates constant integer := 5000;
  c_completions_in_a_scan constant integer := 1000;
  v_keyword record;
  v_vector record;
  v_needed float8;
  v_revised groundwell.retrieval;
begin
  -- A table that could not be read is not asked again.
  p_retrieval.access.fault :=
    coalesce((p_retrieval.access).fault, (select min(fault) from unnest(p_selections)));
  p_retrieval.tables := array(
    select t from unnest(p_retrieval.tables) t
    where (t.watch).id not in (select watch_id from unnest(p_selections) where fault is not null));
  if p_retrieval.step = 'scopes' then
    p_retrieval.access.scope_ids := array(
      select id from groundwell.scopes
      where collection = (p_retrieval.access).collection
        and scope_key = any(array(select unnest(source_keys) from unnest(p_selections)))
      order by id);
    return groundwell.start_ranking(p_retrieval);
  end if;

  p_retrieval.access :=
    groundwell.match_documents(p_retrieval.access, p_retrieval.tables, p_selections);
  p_retrieval.access.is_capped :=
    p_retrieval.step <> 'list' and groundwell.reached_cap(p_retrieval.probes, p_selections);
  p_retrieval.probes := '{}';
  if p_retrieval.step = 'backlog' then
    return p_retrieval;
  elsif p_retrieval.step in ('list', 'list filtered') then
    if groundwell.may_lack_completions(p_retrieval) then
      p_retrieval.terms := groundwell.complete_last_word(p_retrieval, c_completions_in_a_scan);
    end if;
    return groundwell.scan_listed(p_retrieval);
  elsif p_retrieval.step = 'neighbours' then
    p_retrieval.neighbours := groundwell.visible_neighbours(p_retrieval, p_retrieval.neighbours);
    return p_retrieval;
  end if;

  v_keyword := groundwell.cut_to_depth(
    p_retrieval, groundwell.chunks_of(p_retrieval.keyword, (p_retrieval.access).document_ids));
  v_vector := groundwell.cut_to_depth(
    p_retrieval, groundwell.chunks_of(p_retrieval.vector, (p_retrieval.access).document_ids));
  if groundwell.may_lack_completions(p_retrieval) and cardinality((v_keyword.kept).chunks)
    < least(p_retrieval.depth, cardinality((p_retrieval.keyword).chunks))
  then
    -- The words of hidden rows may have taken the places of the caller's own.
    return groundwell.list_rows(p_retrieval);
  elsif least(v_keyword.filled, v_vector.filled) >= 1 then
    p_retrieval.keyword := v_keyword.kept;
    p_retrieval.vector := v_vector.kept;
    v_revised := groundwell.revised_query(p_retrieval);
    return case when v_revised is null then groundwell.ask_about_neighbours(p_retrieval)
      else groundwell.fetch_candidates(v_revised, 'first', p_retrieval.fetched) end;
  end if;
  v_needed := 1.5 * p_retrieval.fetched / nullif(least(v_keyword.filled, v_vector.filled), 0);
  if p_retrieval.step = 'first' and v_needed <= c_most_candidates then
    return groundwell.fetch_candidates(p_retrieval, 'wider', v_needed::integer);
  end if;
  return groundwell.list_rows(p_retrieval);
end;
$$;

-- Keeps only what a probe has passed. A retrieval ends with unchecked candidates when no table is
-- left to ask, because each was locked or its policy raised.
create or replace function groundwell.drop_unchecked(p_retrieval groundwell.retrieval)
returns groundwell.retrieval
language plpgsql immutable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_checked bigint[] := (p_retrieval.access).document_ids;
begin
  p_retrieval.keyword := groundwell.chunks_of(p_retrieval.keyword, v_checked);
  p_retrieval.vector := groundwell.chunks_of(p_retrieval.vector, v_checked);
  if p_retrieval.neighbours <> '{}' then
    p_retrieval.neighbours := array(
      select n from unnest(p_retrieval.neighbours) n
      where n.document_id in (select unnest(v_checked)));
  end if;
  return p_retrieval;
end;
$$;

-- The one way from a question to candidates. The purpose says what else is needed:
--   nearest  nothing, and only p_limit candidates
--   match    nothing
--   search   the backlog, for freshness
--   status   the backlog with titles, and every row that was skipped or has a note
-- With neither words nor a vector, as for the status, nothing is ranked: it only finds which rows
-- of the backlog the caller may see.
create or replace function groundwell.retrieve(
  p_collection text, p_scope text, p_question groundwell.question, p_limit integer, p_purpose text
)
returns groundwell.retrieval
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  with recursive steps (retrieval) as (
    select -- noqa: LT09
      groundwell.start_retrieval(
        p_collection, current_user, p_scope, p_question, p_limit, p_purpose
      )
    union all
    select
      groundwell.continue_retrieval(
        steps.retrieval,
        array(select s from groundwell.select_rows((steps.retrieval).probes) as s)
      )
    from steps
    where cardinality((steps.retrieval).probes) > 0
  )

  select groundwell.drop_unchecked(retrieval) from steps
  where cardinality((retrieval).probes) = 0;
end;

select groundwell.grant_to_readers(array[
  'groundwell.start_retrieval',
  'groundwell.continue_retrieval',
  'groundwell.drop_unchecked',
  'groundwell.retrieve'
]);
