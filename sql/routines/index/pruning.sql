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
  where scope_id = p_scope_id and term in (
    select term from groundwell.words where scope_id = p_scope_id
    except
    select term from groundwell.postings where scope_id = p_scope_id
    except
    select t.term from groundwell.scopes s, groundwell.chunks c, groundwell.unpack(c.terms) t
    where s.id = p_scope_id and c.scope_id = s.id and c.number > s.posted_through);
  delete from groundwell.centres where scope_id = p_scope_id and model_id <> all(v_models);
  update groundwell.scopes set prune_at = null where id = p_scope_id;
end;
$$;
