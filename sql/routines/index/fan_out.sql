-- Wakes more workers for a backlog: one for every 200 items, up to the collection's max_workers.

-- How many more workers the backlog needs. p_left_to_others items are not counted, because a
-- running worker will take them.
create or replace function groundwell.missing_workers(p_collection text, p_left_to_others integer)
returns bigint
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  c_share constant integer := 200;
  v_collection groundwell.collections := groundwell.collection_named(p_collection);
  v_enough bigint := c_share * v_collection.max_workers + p_left_to_others;
  -- Use the clock and not now(), because a long poll calls this many times in one transaction.
  v_now timestamptz := clock_timestamp();
  v_watches integer[];
  v_documents bigint := 0;
  v_texts bigint;
  v_one_at_a_time boolean;
begin
  if exists (select from groundwell.jobs where collection = p_collection) then
    v_watches := groundwell.healthy_watches(p_collection);
    select count(*) into v_documents from (
      select from groundwell.jobs
      where collection = p_collection and due_at <= v_now and watch_id = any(v_watches)
      limit v_enough) due;
  end if;
  -- Count the due texts. They get only one worker if the model is local, since it already uses
  -- every core, or if its last call failed.
  select count(*), bool_and(starts_with(spec, 'local:') or error is not null)
  into v_texts, v_one_at_a_time from (
    select m.spec, m.error from groundwell.models m
    join groundwell.embedding_jobs e on e.collection = p_collection and e.model_id = m.id
    where m.id in (v_collection.model_id, v_collection.next_model_id)
      and m.retry_at <= v_now and e.due_at <= v_now
    limit v_enough) due;
  return greatest(
    0,
    least(ceil((v_documents - p_left_to_others)::numeric / c_share),
      v_collection.max_workers - groundwell.document_workers(p_collection)),
    least(ceil((v_texts - p_left_to_others)::numeric / c_share),
      case when v_one_at_a_time then 1 else v_collection.max_workers end
        - groundwell.embedding_workers(p_collection)));
end;
$$;

-- Wakes the missing workers; a worker calls this after it has leased its own jobs. It then does
-- nothing for 2 seconds, to give the new workers time to start.
create or replace function groundwell.request_more_workers(p_collection text)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_clock regclass := format('groundwell.%I', p_collection || '_help_clock');
  v_now bigint := extract(epoch from clock_timestamp()) * 1000;
begin
  if abs(v_now - coalesce(pg_sequence_last_value(v_clock), 0)) < 2000 then
    return;
  end if;
  perform groundwell.wake(p_collection)
  from generate_series(1, groundwell.missing_workers(p_collection, p_left_to_others => 100));
  if found then
    perform setval(v_clock, v_now);
  end if;
end;
$$;
