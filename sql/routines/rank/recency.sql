-- The signal for `prefer_recent`, in both rankers.

-- Each document's boost: 50% for the newest, halving for every 90 days that a document is older.
create or replace function groundwell.recency_boosts(p_document_ids bigint[])
returns table (document_id bigint, boost float8)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  select id,
    0.5 * 0.5 ^ least(extract(epoch from max(dated) over () - dated)::float8 / 86400 / 90, 99)
  from groundwell.documents, least(document_date, now()) dated
  where id = any(p_document_ids) and isfinite(document_date);
end;
$$;

create or replace function groundwell.add_recency(p_windows groundwell.ranked_chunk[])
returns groundwell.ranked_chunk[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select (document_id, ordinal, windows_before, windows_after, is_match, relevance, total,
      jsonb_strip_nulls(signals || jsonb_build_object('recency', score * boost))
    )::groundwell.ranked_chunk
    from unnest(p_windows) with ordinality
    -- Use a full join to rule out a nested loop, which a long array would make slow.
    full join groundwell.recency_boosts(array(select distinct document_id from unnest(p_windows)))
      using (document_id),
      lateral (select (score * (1 + coalesce(boost, 0)))::real as total) boosted
    order by total desc, ordinality);
end;
$$;
