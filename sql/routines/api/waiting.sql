-- The RPC that a request with `waitMs` polls until earlier writes are indexed.

-- Whether any write made up to p_since still lacks its keywords, or its vectors. Vectors are not
-- awaited if the provider's backoff outlasts the wait. If too many rows await indexing to check
-- them all, the caller's writes are assumed to be among them.
create or replace function groundwell.awaited(
  p_view groundwell.caller_view, p_since timestamptz, p_seconds_left float8
)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_access groundwell.access := p_view.access;
  v_since timestamptz := coalesce(p_since, statement_timestamp());
  v_model groundwell.models := (
    select m from groundwell.collections c join groundwell.models m on m.id = c.model_id
    where c.name = v_access.collection);
begin
  return jsonb_build_object(
    'since', v_since,
    'keywords', exists (
      select from unnest(v_access.pending) p, lateral (
        select queued_at from groundwell.jobs j
        where j.watch_id = p.watch_id and j.source_key = p.source_key offset 0) j
      where j.queued_at <= v_since
    ) or cardinality(v_access.pending) > 0 and exists (
      select from groundwell.changes c, unnest(c.source_keys) k (source_key)
      where c.changed_at <= v_since and ((c.watch_id, k.source_key) in (
        select watch_id, source_key collate "C" from unnest(v_access.pending))) is true
    ) or v_access.is_capped and exists (
      select from unnest(p_view.tables) t
      where t.fault is null and cardinality(groundwell.queued_keys(t)) > groundwell.backlog_cap()),
    'vectors', (v_model.retry_at < statement_timestamp() + make_interval(secs => p_seconds_left))
      is true and (exists (
        select from groundwell.unembedded_chunks(v_access) u
        where not u.given_up
          and (select changed_at from groundwell.documents where id = u.document_id) <= v_since
      ) or v_access.is_capped and exists (
        select from groundwell.embedding_jobs
        where scope_id = any(v_access.scope_ids) and model_id = v_model.id and due_at < 'infinity'
      )));
end;
$$;

create or replace function public.groundwell_awaited(
  p_collection text, p_scope text, p_since timestamptz, p_seconds_left float8,
  p_filters jsonb default null
)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.awaited(
    groundwell.view_with_backlog(p_collection, p_scope, p_filters, 'counts'),
    p_since, p_seconds_left
  );
end;

select groundwell.plan_for_index_reads(array['groundwell.awaited']);
select groundwell.grant_to_readers(array['groundwell.awaited', 'public.groundwell_awaited']);
