-- Status. Every count is over the rows that the caller can select.

-- Every document that is pending, skipped or failed, or that was indexed with a note. The access
-- must have been taken with titles.
create or replace function groundwell.document_states(p_access groundwell.access)
returns table (path text, watch_id integer, source_id text, state text, reason text)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  select coalesce(p.title, p.source_key), p.watch_id, p.source_key, 'pending', coalesce((
    select case
      when j.lease is not null and j.due_at > now() then 'Being indexed.'
      when j.error is not null then 'Will be tried again after: ' || j.error end
    from groundwell.jobs j where j.watch_id = p.watch_id and j.source_key = p.source_key
  ), case when groundwell.is_too_long(p.source_key)
    then 'Its key is over 2,000 bytes long, so it cannot be indexed.'
    else 'Waiting for the indexer.' end)
  from unnest(p_access.pending) p;

  return query
  select d.title, d.watch_id, d.source_key::text collate "default",
    case when u.error is null then d.state else 'failed' end,
    coalesce('Searchable by keyword, but a part has no vector: ' || u.error, d.reason)
  from groundwell.documents d
  left join (
    select c.document_id, max(c.error) as error from groundwell.unembedded_chunks(p_access) c
    where c.given_up group by c.document_id
  ) u on u.document_id = d.id
  where d.id = any(p_access.document_ids || p_access.unindexed_ids)
    and (d.reason is not null or u.error is not null);
end;
$$;

-- Without p_rows and p_chunks, the access must cover every row. Files that a mirror left out count
-- as skipped, unless the filters choose among tables or rows.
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

-- A caller who can select as many indexed rows as the scopes hold can select all of them, so the
-- scopes' own counters answer. For any other caller this is null.
create or replace function groundwell.status_from_counters(
  p_retrieval groundwell.retrieval, p_counts groundwell.selection[], p_filters jsonb,
  p_limit integer
)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_access groundwell.access := p_retrieval.access;
  v_rows bigint := (select sum(row_values[1]::bigint) from unnest(p_counts));
  v_current record;
begin
  if v_access.is_capped or v_access.fault is not null or exists (
    select from unnest(p_retrieval.tables) t
    where not t.is_logged or cardinality(groundwell.queued_keys(t)) > groundwell.backlog_cap())
  then
    return null;
  end if;
  select sum(documents) as documents, sum(chunks) as chunks into v_current from (
    select document_count, chunk_count from groundwell.scopes where id = any(v_access.scope_ids)
    union all
    select -1, -d.chunk_count from unnest(p_retrieval.tables) t, groundwell.documents d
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
      groundwell.status_from_counters(
        r,
        array(select s from groundwell.select_rows(groundwell.count_probes(r.tables)) as s),
        p_filters, p_limit
      ),
      groundwell.status(
        groundwell.access_to(p_collection, p_scope, true, p_filters), p_filters, p_limit
      )
    )
  from groundwell.retrieve(p_collection, p_scope, (null, null, null, p_filters), 1, 'status') as r;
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
