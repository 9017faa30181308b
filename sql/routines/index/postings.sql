-- Posting lists, kept as in a log-structured merge tree. A commit only numbers its chunks.
-- Maintenance turns the newest chunks into a segment, and merges small segments by building them
-- again. A removed chunk stays in its lists until then, and a search drops it when it looks it up.

-- Replaces the segments of a range of chunk numbers with one. It needs no lock on the scope,
-- because commits only ever add higher numbers.
create or replace function groundwell.build_segment(
  p_scope_id integer, p_first bigint, p_last bigint
)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set work_mem = '32MB'
set jit = off
as $$
declare
  -- In integers. A block of this size is stored in its row, and not in TOAST.
  c_block_size constant integer := 400;
  -- Besides its entries, a list stores its term, its document count and its end offset.
  c_integers_a_term constant integer := 3;
  v_has_long_documents boolean;
begin
  delete from groundwell.postings
  where scope_id = p_scope_id and first_number between p_first and p_last;
  delete from groundwell.segments
  where scope_id = p_scope_id and first_number between p_first and p_last;

  insert into groundwell.segments
  select p_scope_id, p_first, p_last, count(*), count(distinct document_id) from groundwell.chunks
  where scope_id = p_scope_id and number between p_first and p_last having count(*) > 0
  returning chunk_count > document_count into v_has_long_documents;

  with lists as (
    -- Group by term first, and then sort each list. An aggregate with ORDER BY or DISTINCT would
    -- sort all the entries by term, which takes over 1.5 times as long as hashing them.
    select term, array(select unnest(entries) order by 1) as entries,
      case when v_has_long_documents then (select count(distinct id) from unnest(document_ids) id)
        else cardinality(entries) end as document_count,
      cardinality(entries) + c_integers_a_term as size
    from (
      -- groundwell.unpack, written out because a call for each chunk doubles the time.
      select split_part(pair, ':', 1)::integer as term,
        array_agg((place << groundwell.posting_weight_bits()) + (split_part(pair, ':', 2)::real
          * groundwell.posting_weight_scale())::integer) as entries,
        array_agg(document_id) filter (where v_has_long_documents) as document_ids
      from (
        select document_id, (number - p_first)::integer as place,
          string_to_table(substr(split_part(terms::text, '}', 1), 2), ',') as pair
        from groundwell.chunks where scope_id = p_scope_id and number between p_first and p_last
      ) pairs
      group by 1 order by 1) unsorted
  ),
  blocks as (
    -- The lists are laid end to end and cut into blocks. A list that crosses a cut gets a block of
    -- its own, so a search for a rare term never reads a long list.
    select max(term) as last_term,
      array_agg((term, document_count, entries)::groundwell.posting_list) as lists
    from (select *, sum(size) over (order by term rows unbounded preceding) as stop from lists) laid
    group by (stop - size) / c_block_size, stop / c_block_size
  )
  insert into groundwell.postings
  select p_first, p_scope_id, last_term, array(select term from unnest(lists)),
    array(select document_count from unnest(lists)),
    0 || array(
      select (sum(cardinality(entries)) over (rows unbounded preceding))::integer
      from unnest(lists)),
    array(select unnest(entries) from unnest(lists))
  from blocks order by last_term;
end;
$$;

-- Builds a segment from the chunks that are in none yet. It merges in the earlier segments that are
-- at most twice its size, so a chunk's postings are written a logarithmic number of times.
create or replace function groundwell.post_new_chunks(p_scope groundwell.scopes)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  -- The most chunks in a segment. This keeps a build to a few seconds.
  c_largest constant integer := 50000;
  -- The widest range of chunk numbers in a segment, since an entry has 21 bits for its chunk.
  c_widest constant integer := 2000000;
  v_first bigint := p_scope.posted_through + 1;
  v_last bigint := least(p_scope.last_number, p_scope.posted_through + c_largest);
  v_size bigint := v_last - p_scope.posted_through;
  v_earlier groundwell.segments;
begin
  for v_earlier in
    select * from groundwell.segments where scope_id = p_scope.id order by first_number desc
  loop
    exit when v_earlier.chunk_count > least(2 * v_size, c_largest - v_size)
      or v_last - v_earlier.first_number > c_widest;
    v_first := v_earlier.first_number;
    v_size := v_size + v_earlier.chunk_count;
  end loop;
  perform groundwell.build_segment(p_scope.id, v_first, v_last);
  update groundwell.scopes set posted_through = v_last where id = p_scope.id;
end;
$$;

-- Rebuilds one segment that has lost a tenth or more of its chunks. If there is none, it resets the
-- scope's count of removed chunks.
create or replace function groundwell.drop_dead_postings(p_scope groundwell.scopes)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_segment groundwell.segments;
begin
  select * into v_segment from groundwell.segments s
  where s.scope_id = p_scope.id and 0.9 * s.chunk_count >= (
    select count(*) from groundwell.chunks c
    where c.scope_id = s.scope_id and c.number between s.first_number and s.last_number)
  limit 1;
  if found then
    perform groundwell.build_segment(p_scope.id, v_segment.first_number, v_segment.last_number);
  else
    update groundwell.scopes set removed_chunks = removed_chunks - p_scope.removed_chunks
    where id = p_scope.id;
  end if;
end;
$$;

-- One step of upkeep for one scope. Returns whether there was any to do.
create or replace function groundwell.optimize_index()
returns boolean
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  -- Up to this many chunks may stay outside the posting lists. A search scans them in well under a
  -- millisecond.
  c_most_unposted constant integer := 200;
  c_most_during_import constant integer := 25000;
  v_scope groundwell.scopes;
begin
  if not pg_try_advisory_xact_lock(hashtext('groundwell'), hashtext('optimize')) then
    return false;
  end if;
  select * into v_scope from groundwell.scopes s
  where outdated_through is null and last_number - posted_through > c_most_unposted
    and (last_number - posted_through > c_most_during_import or not exists (
      select from groundwell.jobs j
      where j.collection = s.collection and j.scope_key = s.scope_key and j.withholds
        and j.error is null
      offset c_most_unposted))
  order by last_number - posted_through desc limit 1;
  if found then
    perform groundwell.post_new_chunks(v_scope);
    return true;
  end if;

  select * into v_scope from groundwell.scopes
  where outdated_through is not null or posted_through >= 0 and removed_chunks > chunk_count / 10
  order by chunk_count limit 1;
  if v_scope.outdated_through is not null then
    perform groundwell.retokenize(v_scope);
  elsif v_scope.id is not null then
    perform groundwell.drop_dead_postings(v_scope);
  end if;
  return v_scope.id is not null;
end;
$$;

create or replace function public.groundwell_optimize_index()
returns boolean
language sql volatile security definer
set search_path = public, extensions, pg_temp
set statement_timeout = '60s'
as $$
  select groundwell.require_service_role();
  select groundwell.optimize_index();
$$;

select groundwell.grant_to_workers(array['public.groundwell_optimize_index']);
