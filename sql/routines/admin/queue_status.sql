-- The owner's view of the queues, across every scope. No API role can read it.

create or replace view groundwell.collection_status as
with entries as (
  select
    watch_id,
    source_key,
    queued_at
  from groundwell.jobs
  union all
  select
    watch_id,
    unnest(source_keys) as source_key,
    changed_at
  from groundwell.changes
),

-- Count each waiting row once, although it may be in the queue and several times in the log.
waiting as (
  select
    w.collection,
    min(e.queued_at) as since
  from entries as e
  inner join groundwell.watches as w on e.watch_id = w.id
  group by w.id, e.source_key
)

select
  c.name,
  serving.spec as model,  -- noqa: RF04
  queued.pending,
  queued.oldest_pending_seconds,
  texts.unembedded,
  texts.refused,
  coming.spec as next_model,
  texts.next_unembedded,
  texts.next_refused,
  coming.error as next_error,
  c.max_workers,
  groundwell.document_workers(c.name) + groundwell.embedding_workers(c.name) as workers,
  coalesce(spent.tokens, 0) as tokens_embedded,
  (
    select count(*) from groundwell.documents as d
    inner join groundwell.watches as w on d.watch_id = w.id
    where w.collection = c.name and d.state = 'failed'
  ) as failed,
  coalesce(
    (
      select min('The watch on ' || groundwell.table_name(w.source) || ' is broken.')
      from groundwell.watches as w
      where w.collection = c.name and groundwell.watch_fault(w) is not null
    ),
    serving.error,
    case when queued.pending + texts.unembedded > 0 then groundwell.wake_fault(c.name) end
  ) as degraded
from groundwell.collections as c
left join groundwell.models as serving on c.model_id = serving.id
left join groundwell.models as coming on c.next_model_id = coming.id
left join groundwell.tokens_embedded as spent on c.name = spent.collection
cross join
  lateral (
    select
      count(*) as pending,
      extract(epoch from clock_timestamp() - min(w.since))::integer as oldest_pending_seconds
    from waiting as w
    where w.collection = c.name
  ) as queued
cross join
  lateral (
    select
      count(*) filter (where e.model_id = c.model_id and e.due_at < 'infinity') as unembedded,
      count(*) filter (where e.model_id = c.model_id and e.due_at = 'infinity') as refused,
      count(*) filter (where e.model_id = coming.id and e.due_at < 'infinity') as next_unembedded,
      count(*) filter (where e.model_id = coming.id and e.due_at = 'infinity') as next_refused
    from groundwell.embedding_jobs as e
    where e.collection = c.name
  ) as texts;
