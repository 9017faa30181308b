-- Removes what the index no longer needs.

-- Removes what no chunk or model needs any more. The caller holds the scope's lock.
create or replace function groundwell.prune_scope(p_scope_id integer)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_models smallint[] := (
    select array_remove(array[c.model_id, c.next_model_id], null)
    from groundwell.scopes s join groundwell.collections c on c.name = s.collection
    where s.id = p_scope_id);
  v_table text;
begin
  for v_table in values ('vectors'), ('signs'), ('embedding_jobs') loop
    execute format(
      'delete from groundwell.%I t
      where t.scope_id = $1 and (t.model_id <> all($2) or not exists (
        select from groundwell.chunks c where c.scope_id = $1 and c.text_hash = t.text_hash))',
      v_table)
    using p_scope_id, v_models;
  end loop;
  delete from groundwell.words
  where scope_id = p_scope_id and groundwell.term_of(word) in (
    select groundwell.term_of(word) from groundwell.words where scope_id = p_scope_id
    except
    select unnest(terms) from groundwell.postings where scope_id = p_scope_id
    except
    select t.term from groundwell.scopes s, groundwell.chunks c, groundwell.unpack(c.terms) t
    where s.id = p_scope_id and c.scope_id = s.id and c.number > s.posted_through);
  delete from groundwell.centres where scope_id = p_scope_id and model_id <> all(v_models);
  update groundwell.scopes set prune_at = null where id = p_scope_id;
end;
$$;

-- Deletes a watch and all that was indexed from it, and drops its triggers.
create or replace function groundwell.forget_watch(p_watch_id integer)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_scope_id integer;
  v_scope_ids integer[];
begin
  -- Lock jobs before scopes, as a commit does, to avoid a deadlock.
  perform groundwell.lock_queue();
  perform from groundwell.jobs where watch_id = p_watch_id order by source_key for update;
  delete from groundwell.jobs where watch_id = p_watch_id;
  v_scope_ids := array(
    select scope_id from groundwell.documents where watch_id = p_watch_id
    union
    -- A scope whose last rows were deleted still has their vectors.
    select s.id from groundwell.scopes s join groundwell.watches w using (collection)
    where w.id = p_watch_id and s.document_count = 0 and s.prune_at is not null
    order by 1);
  perform groundwell.lock_scopes(v_scope_ids);
  update groundwell.scopes s
  set document_count = document_count - gone.documents, chunk_count = chunk_count - gone.chunks,
    removed_chunks = removed_chunks + gone.chunks
  from (
    select scope_id, count(*) as documents, sum(chunk_count) as chunks from groundwell.documents
    where watch_id = p_watch_id group by 1) gone
  where s.id = gone.scope_id;
  delete from groundwell.watches where id = p_watch_id;
  delete from groundwell.watch_faults where watch_id = p_watch_id;
  foreach v_scope_id in array v_scope_ids loop
    perform groundwell.prune_scope(v_scope_id);
  end loop;
  -- Drop the triggers last, because that locks the app's table until the transaction ends.
  perform groundwell.drop_triggers(p_watch_id);
end;
$$;
