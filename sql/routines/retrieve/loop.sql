-- A search, from a question to candidates that the caller may see.
--
-- The index is read with the owner's rights and the app's tables with the caller's. So
-- groundwell.retrieve alternates between groundwell.advance and the "probes" that it asks for:
-- queries, run as the caller, that check which rows they can select. A caller with few such rows
-- has a "small view", and any other a "large view"; see access/view.sql. groundwell.advance takes
-- these steps in order, and stops whenever one of them needs a probe:
--
--   words       parse the query, and count its words among the caller's chunks
--   weigh       correct the words that no row holds, and weigh them all
--   fetch       a large view: take the best chunks from the index, whoever may see them
--   list        a small view, or a large one if fetching failed: find the rows that may match
--   scan        score the chunks of those rows
--   check       keep the fetched chunks whose rows passed
--   cut         keep the best of them; fetch more or list if there are too few. If they show that
--               the query needs more corrections or a looser form, go back to `fetch` with that
--   neighbours  keep the messages around them that passed
--
-- Fetching and scanning both end in `cut`, with the best chunks that the caller may see.

-- Those of the documents that pass the request's filters on the index and on words.
create or replace function groundwell.wanted_documents(
  p_question groundwell.question, p_query groundwell.query, p_document_ids bigint[]
)
returns bigint[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if groundwell.has_document_filter(p_question.filters) then
    p_document_ids := groundwell.filter_documents(p_document_ids, p_question.filters);
  end if;
  return groundwell.filter_by_words(p_document_ids, p_query);
end;
$$;

-- The question for the vector retriever. Its embedding is removed for a phrase or title search,
-- which matches by words alone.
create or replace function groundwell.vector_question(
  p_question groundwell.question, p_query groundwell.query
)
returns groundwell.question
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  if p_query.phrases <> '{}' or p_question.filters @> '{"title_only": true}' then
    p_question.embedding := null;
  end if;
  return p_question;
end;
$$;

-- The documents that could be hits, whoever may see them, if there are at most about p_most.
create or replace function groundwell.possible_documents(
  p_question groundwell.question, p_query groundwell.query, p_scope_ids integer[], p_most bigint
)
returns bigint[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_document_ids bigint[] := groundwell.documents_with_words(p_scope_ids, p_query,
    p_needs_a_word => (groundwell.vector_question(p_question, p_query)).embedding is null,
    p_most => p_most);
begin
  if groundwell.has_document_filter(p_question.filters) then
    v_document_ids := groundwell.filter_documents(v_document_ids, p_question.filters, p_scope_ids);
  end if;
  return case when cardinality(v_document_ids) <= 2 * p_most then v_document_ids end;
end;
$$;

create or replace function groundwell.documents_of(p_chunks groundwell.scored_chunk[])
returns bigint[]
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return array(select distinct document_id from unnest(p_chunks));
end;
$$;

-- How many chunks to fetch from the index at first, before the caller's access to them is checked.
-- Some are to spare, for the rows that turn out to be hidden or to fail the filters.
create or replace function groundwell.first_fetch_size(
  p_question groundwell.question, p_depth groundwell.depth
)
returns integer
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
declare
  c_times_when_counting constant float8 := 1.25;
  c_times_with_filters constant float8 := 2.6;
  c_times_otherwise constant float8 := 1.1;
begin
  return coalesce(1 + c_times_when_counting * p_question.enough_matches, 3 + p_depth.chunks * case
    when groundwell.has_document_filter(p_question.filters) or p_question.filters ? 'where'
    then c_times_with_filters else c_times_otherwise end);
end;
$$;

-- Whether it is quicker to list the rows that may match than to rank first: if the caller has few
-- rows, if few chunks hold a required word, or if all the matches are wanted anyway.
create or replace function groundwell.lists_first(
  p_question groundwell.question, p_view groundwell.caller_view, p_query groundwell.query
)
returns boolean
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
declare
  c_few_chunks constant integer := 1000;
  v_word groundwell.query_word;
  v_rarest_required bigint;
  v_total bigint := 0;
begin
  foreach v_word in array p_query.words loop
    v_total := v_total + v_word.chunks;
    if v_word.role = 'required' then
      v_rarest_required := least(v_rarest_required, v_word.chunks);
    end if;
  end loop;
  return p_view.is_small or (v_rarest_required <= c_few_chunks) is true
    or p_question.purpose = 'every match'
      and (coalesce(v_rarest_required, v_total) > groundwell.first_fetch_size(p_question, null))
        is not true;
end;
$$;

-- Runs the search's steps until it is done, or needs the caller to run more probes (queries that
-- check access to rows). p_selections holds the results of the last ones.
create or replace function groundwell.advance(
  p_search groundwell.search, p_selections groundwell.selection[]
)
returns groundwell.search
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  -- Limits on fetching chunks before access is checked. Beyond them, listing the caller's rows is
  -- likely to be quicker.
  c_most_fetched constant integer := 5000;
  c_most_asked_about constant integer := 10000;
  c_refetch_margin constant float8 := 1.5;
  v_question groundwell.question := p_search.question;
  v_view groundwell.caller_view := p_search.caller;
  v_query groundwell.query := p_search.query;
  v_found groundwell.candidates := p_search.candidates;
  v_step text := p_search.step;
  v_holders groundwell.word_holder[] := p_search.holders;
  v_keyword groundwell.retrieved := p_search.keyword;
  v_vector groundwell.retrieved := p_search.vector;
  v_refetch_size integer := p_search.refetch_size;
  v_sample groundwell.scored_chunk[] := p_search.sample;
  v_wants_all boolean := v_question.purpose = 'every match';
  v_backlog text := case when v_question.purpose in ('reply', 'every match') then 'counts' end;
  v_depth groundwell.depth;
  v_counted record;
  v_document_ids bigint[];
  v_limit integer;
  v_checked integer;
  v_by_words record;
  v_by_vector record;
  v_filled float8;
  v_relaxed groundwell.query;
begin
  if p_selections <> '{}' then
    v_view := groundwell.continue_view(v_view, p_selections);
  end if;
  v_depth := groundwell.tier_depth(v_question, v_view, groundwell.last_tier(v_question, v_view));

  while cardinality(v_view.probes) = 0 and v_step <> 'done' loop
    case v_step
    when 'words' then
      v_query := case when v_query.words is null then groundwell.parse_query(v_question, v_view)
        else groundwell.settled_query(v_query) end;
      v_counted := groundwell.count_words(v_view, v_query);
      v_query.words := v_counted.words;
      v_holders := v_counted.holders;
      if v_holders <> '{}' then
        v_view := groundwell.ask_about(v_view, array(select document_id from unnest(v_holders)));
      end if;
      v_step := 'weigh';

    when 'weigh' then
      if not v_view.is_small then
        v_query.words :=
          groundwell.with_holders(v_query.words, v_holders, (v_view.access).document_ids);
      end if;
      v_holders := null;
      v_query :=
        groundwell.weigh_words(v_view, groundwell.correct_words(v_question, v_view, v_query));
      v_sample := groundwell.baseline_sample(v_question, v_view);
      v_step := 'fetch';

    when 'fetch' then
      if groundwell.lists_first(v_question, v_view, v_query) then
        v_step := 'list';
        continue;
      end if;
      v_limit := coalesce(v_refetch_size, groundwell.first_fetch_size(v_question, v_depth));
      v_keyword := groundwell.keyword_candidates((v_view.access).scope_ids, v_query, v_limit,
        groundwell.exact_count(v_question, v_view, v_limit));
      if v_vector is null then
        v_vector := groundwell.vector_candidates(
          (v_view.access).scope_ids, groundwell.vector_question(v_question, v_query), v_limit);
      end if;
      v_view := groundwell.ask_about(v_view,
        groundwell.documents_of(v_keyword.chunks || v_vector.chunks || v_sample)
          || groundwell.defining_documents(v_question, v_view), v_backlog);
      v_step := 'check';

    when 'list' then
      v_document_ids := case when not v_view.is_listed then groundwell.possible_documents(
        v_question, v_query, (v_view.access).scope_ids,
        p_most => case when v_wants_all then 1e15 else c_most_asked_about end::bigint) end;
      v_view := case when v_document_ids is null then groundwell.ask_for_rows(v_view, 'all')
        else groundwell.ask_about(v_view, v_document_ids || groundwell.documents_of(v_sample)
          || groundwell.defining_documents(v_question, v_view), v_backlog) end;
      v_step := 'scan';

    when 'scan' then
      v_document_ids :=
        groundwell.wanted_documents(v_question, v_query, (v_view.access).document_ids);
      v_limit := case when v_depth.documents = 0 and not v_wants_all
        and not groundwell.has_text_condition(v_query)
        then v_depth.chunks end;
      v_keyword := groundwell.keyword_scan(v_document_ids, v_query, v_limit);
      v_vector := groundwell.vector_scan(
        v_document_ids, groundwell.vector_question(v_question, v_query), v_limit);
      if v_view.is_small then
        v_keyword.chunks := groundwell.with_stable_ties(v_keyword.chunks);
        v_vector.chunks := groundwell.with_stable_ties(v_vector.chunks);
      end if;
      v_step := 'cut';

    when 'check' then
      v_document_ids :=
        groundwell.wanted_documents(v_question, v_query, (v_view.access).document_ids);
      v_checked := greatest(cardinality(v_keyword.chunks), cardinality(v_vector.chunks));
      v_keyword.chunks := groundwell.chunks_of(v_keyword.chunks, v_document_ids);
      v_vector.chunks := groundwell.chunks_of(v_vector.chunks, v_document_ids);
      v_step := 'cut';

    when 'cut' then
      v_keyword.chunks := groundwell.filter_by_text(v_keyword.chunks, v_query);
      if v_wants_all and not v_keyword.is_complete
        and cardinality(groundwell.documents_of(v_keyword.chunks)) <= v_question.enough_matches
      then
        v_step := 'list';
        continue;
      end if;
      v_by_words := groundwell.cut_to_depth(v_keyword.chunks, v_depth);
      v_by_vector := groundwell.cut_to_depth(v_vector.chunks, v_depth);
      v_filled := least(case when not v_keyword.is_complete then v_by_words.filled end,
        case when not v_vector.is_complete then v_by_vector.filled end);
      if v_filled < 1 then
        -- Too few of the fetched chunks were visible and passed the filters. Fetch once more, with
        -- a size scaled by the share that passed. If that was already tried, or would be too many,
        -- list the caller's rows instead.
        v_step := case when v_refetch_size is null then 'fetch' else 'list' end;
        v_refetch_size := least(1e9,
          c_refetch_margin * greatest(v_checked, v_depth.chunks) / greatest(v_filled, 1e-3));
        if v_refetch_size > c_most_fetched then
          v_step := 'list';
        end if;
        v_vector := null;
        continue;
      end if;

      v_relaxed := case when not v_query.is_settled then coalesce(
        groundwell.with_absent_words(
          v_question, v_view, v_query, v_by_words.chunks, p_is_complete => v_by_words.filled < 1),
        groundwell.relaxed_query(v_question, v_view, v_query, (v_by_words.chunks[1]).score)) end;
      if not (v_relaxed is null) then
        v_vector := case when v_query.phrases = '{}' and v_vector.chunks <> '{}' then v_vector end;
        v_query := v_relaxed;
        v_refetch_size := null;
        v_step := 'fetch';
        continue;
      end if;

      v_found := groundwell.with_similarity_bar(
        row(v_by_words.chunks, v_by_vector.chunks, '{}', null, null), v_question, v_view, v_sample);
      v_step := 'done';
      if groundwell.has_threads(v_view) and v_question.purpose in ('ranking', 'reply') then
        v_document_ids := groundwell.documents_of(v_found.keyword || v_found.vector);
        v_found.neighbours := groundwell.stored_neighbours(v_view, v_document_ids);
        if v_found.neighbours <> '{}' then
          -- Check access to the candidates again, together with their neighbouring messages, so
          -- that one result covers every row that can be shown.
          v_view := groundwell.ask_about(v_view,
            v_document_ids || array(select document_id from unnest(v_found.neighbours)), v_backlog);
          v_step := 'neighbours';
        end if;
      end if;

    when 'neighbours' then
      v_document_ids := (v_view.access).document_ids;
      v_found.keyword := groundwell.chunks_of(v_found.keyword, v_document_ids);
      v_found.vector := groundwell.chunks_of(v_found.vector, v_document_ids);
      v_found.neighbours :=
        groundwell.visible_neighbours(v_found.neighbours, v_document_ids, v_question.filters);
      v_step := 'done';
    end case;
  end loop;

  return (v_question, v_view, v_query, v_found, v_step, v_holders, v_keyword, v_vector,
    v_refetch_size, v_sample);
end;
$$;

-- Runs a search up to its candidates; every search goes through here. p_query is the query of an
-- earlier keyword search, if this one must read the words in the same way.
create or replace function groundwell.retrieve(
  p_scope text, p_question groundwell.question, p_query groundwell.query default null
)
returns groundwell.search
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  with recursive rounds (search) as (
    select -- noqa: LT09
      (
        p_question,
        groundwell.open_view((p_question).collection, current_user, p_scope, (p_question).filters),
        p_query, null, 'words', null, null, null, null, null
      )::groundwell.search
    union all
    select
      groundwell.advance(
        rounds.search,
        array(select s from groundwell.select_rows(((rounds.search).caller).probes) as s)
      )
    from rounds
    where (rounds.search).step <> 'done'
  )

  select search from rounds
  where (search).step = 'done';
end;

select groundwell.plan_for_index_reads(array['groundwell.advance']);
select groundwell.grant_to_readers(array['groundwell.advance', 'groundwell.retrieve']);
