-- After a change of tokeniser or of a watch's language, stored chunks get new terms in the
-- background. Until a scope is done, searches scan the terms that its chunks have.

-- Marks the terms of a watch's scopes as outdated, and deletes their posting lists. If p_watch_id
-- is null, it does so for the whole collection.
create or replace function groundwell.outdate_terms(p_collection text, p_watch_id integer)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_scope_ids integer[];
begin
  -- These two locks wait for any segment build or commit that is under way, and block new ones.
  perform pg_advisory_xact_lock(hashtext('groundwell'), hashtext('optimize'));
  perform groundwell.lock_models(p_collection, p_exclusive => true);
  v_scope_ids := array(
    select id from groundwell.scopes s
    where collection = p_collection and (p_watch_id is null
      or id in (select scope_id from groundwell.documents where watch_id = p_watch_id)));
  update groundwell.scopes set outdated_through = last_number, posted_through = -1
  where id = any(v_scope_ids);
  delete from groundwell.segments where scope_id = any(v_scope_ids);
  delete from groundwell.postings where scope_id = any(v_scope_ids);
end;
$$;

-- Gives a batch of outdated chunks new terms, and with them new numbers.
create or replace function groundwell.retokenize(p_scope groundwell.scopes)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
set enable_seqscan = off
set work_mem = '64MB'
set jit = off
as $$
declare
  v_staged record;
begin
  perform groundwell.lock_scopes(array[p_scope.id]);
  v_staged := groundwell.tokenize_chunks(array(
    select (jsonb_populate_record(c, '{"number": null}'), t,
      (select language from groundwell.watches where id = d.watch_id), nullif(d.title, d.source_key)
    )::groundwell.staged_chunk
    from groundwell.chunks c join groundwell.chunk_texts t using (document_id, ordinal),
      lateral (select * from groundwell.documents where id = c.document_id offset 0) d
    where c.scope_id = p_scope.id and c.number <= p_scope.outdated_through limit 2000));
  perform groundwell.store_chunks('{}', v_staged.chunks, v_staged.words);
  update groundwell.scopes
  set last_number = last_number + cardinality(v_staged.chunks),
    outdated_through = case when cardinality(v_staged.chunks) > 0 then outdated_through end
  where id = p_scope.id;

  if p_scope.collection = 'code' then
    perform groundwell.add_document_terms(
      array(select distinct (chunk).document_id from unnest(v_staged.chunks)));
  end if;
end;
$$;

select groundwell.outdate_terms(name, null) from groundwell.collections
where tokenizer_version < groundwell.tokenizer_version();
update groundwell.collections set tokenizer_version = groundwell.tokenizer_version()
where tokenizer_version < groundwell.tokenizer_version();
