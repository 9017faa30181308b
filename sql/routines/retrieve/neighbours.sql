-- Messages are rows in a thread, ordered by date and then by key. A reply seldom repeats what it
-- answers, so a message is ranked and shown with its neighbours. Those that the caller may not see
-- are passed over: they add nothing to a score, and take no place among the neighbours.

create or replace function groundwell.has_threads(p_view groundwell.caller_view)
returns boolean
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
declare
  v_table groundwell.searched_table;
begin
  foreach v_table in array p_view.tables loop
    if (v_table.watch).thread_column is not null then
      return true;
    end if;
  end loop;
  return false;
end;
$$;

-- Each candidate and the six messages on either side of it, whoever may see them. Four are needed,
-- as a hit can be two places from a candidate and shows two more. Two allow for hidden messages.
create or replace function groundwell.stored_neighbours(
  p_view groundwell.caller_view, p_document_ids bigint[]
)
returns groundwell.neighbour[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  c_reach constant integer := 6;
begin
  if p_view.is_small then
    -- For a caller with few rows, order only the visible messages, so that hidden ones do not
    -- affect distances.
    return array(
      with placed as materialized (
        select id, thread, row_number() over run as place,
          array_agg(id) over (run rows between c_reach preceding and c_reach following) as around
        from (
          select id, thread, document_date, sort_key from groundwell.documents
          where id = any((p_view.access).document_ids) offset 0) d
        where thread is not null
        window run as (partition by thread order by coalesce(document_date, '-infinity'), sort_key))
      select (id, n.other, n.ordinality - least(place, c_reach + 1))::groundwell.neighbour
      from placed, unnest(around) with ordinality n (other)
      where (id in (select unnest(p_document_ids))) is true);
  end if;
  return array(
    select (m.id, n.id, n.distance)::groundwell.neighbour
    from (
      select id, thread, coalesce(document_date, '-infinity') as dated, sort_key
      from groundwell.documents
      where id = any(p_document_ids) offset 0
    ) m, lateral (
      select m.id, 0 as distance
      union all
      select id, -row_number() over () from (
        select id from groundwell.documents
        where thread = m.thread
          and (coalesce(document_date, '-infinity'), sort_key) < (m.dated, m.sort_key)
        order by coalesce(document_date, '-infinity') desc, sort_key desc limit c_reach) earlier
      union all
      select id, row_number() over () from (
        select id from groundwell.documents
        where thread = m.thread
          and (coalesce(document_date, '-infinity'), sort_key) > (m.dated, m.sort_key)
        order by coalesce(document_date, '-infinity'), sort_key limit c_reach) later
    ) n
    where m.thread is not null);
end;
$$;

-- The neighbours that are among p_document_ids and pass the filters, with distances counted among
-- those alone.
create or replace function groundwell.visible_neighbours(
  p_neighbours groundwell.neighbour[], p_document_ids bigint[], p_filters jsonb
)
returns groundwell.neighbour[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_document_ids bigint[] := groundwell.filter_documents(
    array(select document_id from unnest(p_neighbours) intersect select unnest(p_document_ids)),
    p_filters);
begin
  return array(
    select (match_id, document_id, sign(distance) * row_number() over (
      partition by match_id, sign(distance) order by abs(distance)))::groundwell.neighbour
    from unnest(p_neighbours) where (document_id in (select unnest(v_document_ids))) is true);
end;
$$;
