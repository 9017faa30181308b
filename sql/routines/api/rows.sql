-- match_keys and match_rows: a search box over the app's tables, by keywords alone. A query goes
-- through groundwell.retrieve. An empty one needs no index, and reads the live tables.

create or replace function groundwell.row_question(p_query text, p_filters jsonb, p_enough integer)
returns groundwell.question
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  -- Always ask for a page of 20. The page size decides how many rows are ranked in full, so a fixed
  -- one makes the order independent of `limit`, and the same for both RPCs.
  v_question groundwell.question :=
    groundwell.ask('knowledge', p_query, null, null, p_filters, 20, null, 'every match');
begin
  v_question.enough_matches := p_enough;
  return v_question;
end;
$$;

-- Builds the search record for an empty query, which has tables but no words or candidates. A table
-- that p_selections found unreadable gets a `fault`, which leaves it out of the reply.
create or replace function groundwell.empty_search(
  p_tables groundwell.searched_table[], p_selections groundwell.selection[]
)
returns groundwell.search
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_search groundwell.search;
  v_view groundwell.caller_view;
begin
  v_view.tables := p_tables;
  v_view.access := groundwell.empty_access('knowledge', p_tables);
  v_view.step := 'rows';
  v_search.caller := groundwell.continue_view(v_view, p_selections);
  return v_search;
end;
$$;

create or replace function groundwell.find_rows(p_query text, p_filters jsonb, p_enough integer)
returns groundwell.search
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  -- noqa: disable=RF02
  select
    case
      when groundwell.is_blank(p_query)
        then (
          select
            groundwell.empty_search(searched, array(
              select s
              from
                groundwell.select_rows(
                  groundwell.listing_probes(searched, false, null, 1)
                ) as s
            ))
          from groundwell.searched_tables('knowledge', current_user, null, p_filters) as searched
        )
      else groundwell.retrieve(
        null, groundwell.row_question(p_query, p_filters, p_enough),
        -- Correct and loosen the query as if there were no `where`. Otherwise a filter that leaves
        -- no match would loosen the query, and give rows that the unfiltered facets do not count.
        -- Only the first search's query is used, so it stops counting after 50 matches.
        case
          when p_filters ? 'where'
            then (
              groundwell.retrieve(null, groundwell.row_question(p_query, p_filters - 'where', 50))
            ).query
        end
      )
    end;
end;

-- Raises the error for a table that cannot be searched: 400 if the request named it wrongly, 403
-- for a missing grant, and otherwise 503.
create or replace function groundwell.refuse_withheld(p_fault text, p_is_misnamed boolean)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if p_is_misnamed then
    perform groundwell.refuse(p_fault, 'Change the source or the scopes.');
  elsif starts_with(p_fault, 'Role ') then
    raise exception using errcode = 'PT403', message = p_fault, hint = 'Sign in, or add the grant.';
  elsif p_fault is not null then
    raise exception using errcode = 'PT503', message = p_fault,
      hint = 'Try again. If this lasts, check the table''s policies and run `groundwell doctor`.';
  end if;
end;
$$;

-- The search's matching rows, best first, or null for an empty query. Raises an error if none of
-- the tables can be searched now, because "no results" would be false.
create or replace function groundwell.matched_rows(p_search groundwell.search)
returns groundwell.matched_row[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if ((p_search.caller).access).fault is not null then
    perform groundwell.refuse_withheld(min(fault), bool_and(is_misnamed is true))
    from unnest((p_search.caller).tables) having bool_and(fault is not null);
  end if;
  if (p_search.question).words is null then
    return null;
  end if;
  return array(
    select (d.watch_id, d.source_key, m.document_id, m.ordinal, m.score)::groundwell.matched_row
    from unnest(groundwell.every_match(p_search)) m, lateral (
      select watch_id, source_key from groundwell.documents where id = m.document_id offset 0) d
    -- Keep just one match past the cap. The number of further ones depends on hidden rows, so it
    -- must not show in a total.
    limit (p_search.question).enough_matches + 1::bigint);
end;
$$;

-- The keys and scores for match_keys. For an empty query, the keys come from p_selections, which
-- has one item for each watch. A table that cannot be searched is an error, since there is no
-- `degraded` field in which to report it.
create or replace function groundwell.matched_keys(
  p_search groundwell.search, p_selections groundwell.selection[]
)
returns table (source_id text, score float8)
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.refuse_withheld(fault, true)
  from unnest((p_search.caller).tables) where is_misnamed;
  perform groundwell.refuse_withheld(coalesce(((p_search.caller).access).fault, min(fault)), false)
  from unnest(p_selections);
  return query
  select m.source_key, m.score from unnest(groundwell.matched_rows(p_search)) m
  union all
  select unnest(s.source_keys), 0 from unnest(p_selections) s;
end;
$$;

create or replace function public.match_keys(
  p_source text, p_query text, p_options jsonb default '{}'
)
returns table (source_id text, score float8)
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  -- noqa: disable=RF02
  select
    k.source_id,
    k.score
  from
    groundwell.find_rows(
      p_query,
      groundwell.row_filters(p_query, p_options, '{}')
      || jsonb_build_object('sources', array[p_source]),
      null
    ) as found,
    groundwell.matched_keys(found, array(
      select s
      from groundwell.select_rows(groundwell.listing_probes((found.caller).tables, false)) as s
      where groundwell.is_blank(p_query)
    )) as k;
end;

-- Returns those of p_names that one of the tables has, and refuses a name that no table has. A name
-- is only dropped if `where` excluded its table, so a page can keep its options under any filter.
create or replace function groundwell.present_columns(
  p_role name, p_tables groundwell.searched_table[], p_filters jsonb, p_option text, p_names text[]
)
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_missing text[] := groundwell.missing_columns(p_tables, p_names);
begin
  if v_missing = '{}' then
    return p_names;
  end if;
  perform groundwell.check_columns_exist(p_role,
    groundwell.searched_tables('knowledge', p_role, null, p_filters - 'where'),
    p_option, v_missing);
  return array(select unnest(p_names) except select unnest(v_missing));
end;
$$;

create or replace function groundwell.plan_page(
  p_role name, p_search groundwell.search, p_options groundwell.page_options,
  out matches groundwell.matched_row[], out probes groundwell.probe[], out selected jsonb
)
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_tables groundwell.searched_table[] :=
    array(select t from unnest((p_search.caller).tables) t where t.fault is null);
begin
  matches := groundwell.matched_rows(p_search);
  if cardinality(v_tables) > 0 then
    perform
      groundwell.present_columns(p_role, v_tables, p_options.filters, 'order_by', p_options.sorts),
      groundwell.present_columns(p_role, v_tables, p_options.filters, 'facets', p_options.facets);
    selected := to_jsonb(nullif(groundwell.present_columns(
      p_role, v_tables, p_options.filters, 'select', p_options.selected), '{}'));
    probes := array[groundwell.page_probe(p_role, v_tables, matches, p_options)];
  end if;
end;
$$;

-- The reply of match_rows, with each hit's `row` still empty.
create or replace function groundwell.page_reply(
  p_search groundwell.search, p_options groundwell.page_options, p_matches groundwell.matched_row[],
  p_selections groundwell.selection[]
)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_page jsonb := coalesce((p_selections[1]).row_values[1], '{"hits": [], "total": 0}');
  v_access groundwell.access := (p_search.caller).access;
  v_total bigint := coalesce(cardinality(p_matches), (v_page -> 'total')::bigint);
  v_chunks groundwell.matched_row[] := p_matches;
begin
  if (p_selections[1]).fault is not null then
    perform groundwell.refuse_withheld((p_selections[1]).fault, false);
  end if;
  if p_matches is null then
    -- For an empty query, take each snippet from the row's first chunk. A row that has changed
    -- since it was indexed gets none.
    v_access := groundwell.match_documents(v_access, (p_search.caller).tables, array(
      select ((hit -> 0)::integer, array_agg(hit ->> 1), null, null)::groundwell.selection
      from jsonb_array_elements(v_page -> 'hits') hit group by hit -> 0));
    v_chunks := array(
      select (watch_id, source_key, id, 0, 0)::groundwell.matched_row from groundwell.documents
      where id = any(v_access.document_ids));
    v_access.scope_ids := array(
      select scope_id from groundwell.documents where id = any(v_access.document_ids));
  end if;
  return jsonb_build_object(
    'hits', groundwell.describe_rows(p_search, v_page -> 'hits', v_chunks),
    'total', v_total,
    'total_is_exact', v_access.fault is null and (v_total > p_options.most_counted) is not true,
    'facets', coalesce((
      select jsonb_object_agg(name, groundwell.exact_json(
        coalesce(v_page -> 'facets' -> (place::integer - 1), '{"values": [], "more": 0}')))
      from unnest(p_options.facets) with ordinality f (name, place)), '{}'),
    'freshness', groundwell.freshness(v_access));
end;
$$;

-- Adds to each hit its `row` from p_rows, which is the result of groundwell.selected_rows.
create or replace function groundwell.with_rows(p_reply jsonb, p_rows jsonb)
returns jsonb
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return p_reply || jsonb_build_object('hits', array(
    select hit || coalesce((
      select r from jsonb_array_elements(p_rows) r
      where r -> 'source_id' = hit -> 'source_id' and r -> 'source' = hit -> 'source'
      limit 1), '{}')
    from jsonb_array_elements(p_reply -> 'hits') hit));
end;
$$;

create or replace function public.match_rows(p_query text default '', p_options jsonb default '{}')
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  -- noqa: disable=RF02
  select
    case
      when planned.selected is null then reply
      else groundwell.with_rows(
        reply, groundwell.selected_rows((found.caller).tables, reply -> 'hits', planned.selected)
      )
    end
  from
    groundwell.read_page_options(p_query, p_options) as asked,
    groundwell.find_rows(p_query, asked.filters, asked.most_counted) as found,
    groundwell.plan_page(current_user, found, asked) as planned,
    groundwell.page_reply(
      found, asked, planned.matches,
      array(select s from groundwell.select_rows(planned.probes) as s)
    ) as reply;
end;

select groundwell.plan_for_index_reads(array[
  'groundwell.empty_search', 'groundwell.matched_keys', 'groundwell.plan_page',
  'groundwell.page_reply'
]);
select groundwell.grant_to_readers(array[
  'groundwell.row_question',
  'groundwell.empty_search',
  'groundwell.find_rows',
  'groundwell.matched_keys',
  'groundwell.plan_page',
  'groundwell.page_reply',
  'groundwell.with_rows',
  'public.match_keys',
  'public.match_rows'
]);
