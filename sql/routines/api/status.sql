-- Status. Every count is over the rows that the caller can select.

-- Builds the status reply. Give p_rows and p_chunks unless p_access lists every row. Files that
-- `groundwell index` left out count as skipped, unless the request has `sources` or `where`.
create or replace function groundwell.status(
  p_access groundwell.access, p_filters jsonb, p_limit integer, p_rows bigint default null,
  p_chunks bigint default null
)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_others integer := cardinality(p_access.unindexed_ids) + cardinality(p_access.pending);
  v_rows bigint := coalesce(p_rows, cardinality(p_access.document_ids) + v_others);
begin
  if p_limit < 0 then
    perform groundwell.refuse('p_limit is negative.', 'Give how many documents to list.');
  end if;
  return (
    with states as materialized (
      select * from groundwell.document_states(p_access)
      union all
      select f.path, null, '', 'skipped', f.reason from groundwell.left_out_of(p_access) f
      where not f.is_ignored and (p_filters ?| '{sources,where}') is not true
    ),
    listed as (
      select s.*, row_number() over (
        order by array_position('{failed,skipped,indexed,pending}', s.state), s.path, s.source_id
      ) as place
      from states s order by place limit p_limit
    )
    select groundwell.freshness(p_access) || jsonb_build_object(
      'total', v_rows + (select count(*) from states where watch_id is null),
      'indexed', v_rows - v_others,
      'skipped', (select count(*) from states where state = 'skipped'),
      'chunks', coalesce(p_chunks, p_access.chunk_count),
      'model', groundwell.describe_collection(p_access.collection) -> 'model',
      'omitted', (select count(*) from states) - count(*),
      'documents', coalesce(jsonb_agg(jsonb_build_object(
        'path', l.path, 'source', coalesce(groundwell.table_name(w.source), ''),
        'source_id', l.source_id, 'state', l.state, 'reason', l.reason) order by l.place), '[]'))
    from listed l left join groundwell.watches w on w.id = l.watch_id);
end;
$$;

create or replace function groundwell.count_probes(p_tables groundwell.searched_table[])
returns groundwell.probe[]
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select groundwell.make_probe(
      t, 'select null::text[], array[count(*)::text] ' || groundwell.covered_rows_sql(t))
    from unnest(p_tables) t where t.fault is null);
end;
$$;

-- The quick status for a caller who can select every indexed row: it uses the scopes' counters, and
-- lists no rows. Returns null for any other caller.
create or replace function groundwell.status_from_counters(
  p_view groundwell.caller_view, p_counts groundwell.selection[], p_filters jsonb,
  p_limit integer
)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_access groundwell.access := p_view.access;
  v_rows bigint := (select sum(row_values[1]::bigint) from unnest(p_counts));
  v_current record;
begin
  if v_access.is_capped or v_access.fault is not null then
    return null;
  end if;
  select sum(documents) as documents, sum(chunks) as chunks into v_current from (
    select document_count, chunk_count from groundwell.scopes where id = any(v_access.scope_ids)
    union all
    select -1, -d.chunk_count from unnest(p_view.tables) t, groundwell.documents d
    where d.watch_id = (t.watch).id and d.scope_id = any(v_access.scope_ids)
      and d.source_key = any(groundwell.queued_keys(t))
  ) counted (documents, chunks);
  return case when v_current.documents = v_rows - cardinality(v_access.pending)
    then groundwell.status(v_access, p_filters, p_limit, v_rows, v_current.chunks) end;
end;
$$;

create or replace function public.groundwell_status(
  p_collection text, p_scope text, p_filters jsonb, p_limit integer
)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select
    coalesce(
      case
        when not caller.is_listed
          then groundwell.status_from_counters(
            caller,
            array(
              select s from groundwell.select_rows(groundwell.count_probes(caller.tables)) as s
            ),
            p_filters, p_limit
          )
      end,
      groundwell.status(
        groundwell.access_to(p_collection, p_scope, true, p_filters), p_filters, p_limit
      )
    )
  from groundwell.view_with_backlog(p_collection, p_scope, p_filters, 'details') as caller;
end;

create or replace function public.index_status(
  p_collection text, p_scope text, p_limit integer default 1000
)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select public.groundwell_status(p_collection, p_scope, null, p_limit);
end;

select groundwell.grant_to_readers(array[
  'groundwell.status',
  'groundwell.count_probes',
  'groundwell.status_from_counters',
  'public.groundwell_status',
  'public.index_status'
]);
