-- Follows the app's schema changes. A watch whose index may hold old text is left out of searches
-- ("withheld") until the index has been compared with its table.

-- Why the sweep cannot repair a broken watch, or null if it can.
create or replace function groundwell.repair_obstacle(p_watch groundwell.watches)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_successor regclass := groundwell.successor(p_watch);
begin
  if v_successor is null and groundwell.catalog_fault(p_watch) is not null then
    return groundwell.catalog_fault(p_watch);
  elsif v_successor is not null then
    p_watch.source := v_successor;
    perform groundwell.check_table(v_successor);
  end if;
  perform groundwell.check_watch(p_watch);
  return null;
exception when sqlstate 'PT400' then
  return rtrim(sqlerrm, '.');
end;
$$;

-- Repairs one watch, whose state the caller has locked. Returns whether it locked the app's table.
create or replace function groundwell.repair_watch(p_watch groundwell.watches)
returns boolean
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_successor regclass := groundwell.successor(p_watch);
  v_recorded jsonb := (select shape from groundwell.watch_states where watch_id = p_watch.id);
  v_shape jsonb := groundwell.table_shape(p_watch);
begin
  if groundwell.repair_obstacle(p_watch) is not null then
    return false;
  elsif v_successor is not null or groundwell.lacks_row_triggers(p_watch) then
    if v_successor is not null then
      perform groundwell.drop_triggers(p_watch.id);
      update groundwell.watches set source = v_successor where id = p_watch.id
      returning * into p_watch;
    end if;
    perform groundwell.create_triggers(p_watch);
    perform groundwell.start_comparison(p_watch, p_hashes_all => true, p_withholds => true);
    return true;
  elsif groundwell.shape_change(p_watch) is not null then
    perform groundwell.start_comparison(p_watch, p_hashes_all => true, p_withholds => true);
  elsif v_recorded is null then
    -- No shape is recorded after an upgrade, so compare every row. Withhold the table meanwhile if
    -- keys can repeat, since the index might hold another row's text under the same key.
    perform groundwell.start_comparison(p_watch, p_hashes_all => true,
      p_withholds => not groundwell.has_unique_key(p_watch)
        or exists (select from groundwell.watch_faults where watch_id = p_watch.id));
  elsif exists (select from groundwell.watch_faults where watch_id = p_watch.id) then
    perform groundwell.start_comparison(p_watch, p_hashes_all => false, p_withholds => true);
  elsif v_recorded -> 'triggers' <> v_shape -> 'triggers' then
    -- A partition was attached or detached. Compare the table without withholding it, and log new
    -- rows.
    perform groundwell.start_comparison(p_watch, p_withholds => false,
      p_hashes_all => not (v_shape -> 'triggers') @> (v_recorded -> 'triggers'));
    perform groundwell.log_unindexed_rows(p_watch);
  else
    -- The change is harmless, so only record the new shape. Otherwise two harmless changes, far
    -- apart, could together look like a rewrite.
    update groundwell.watch_states set shape = v_shape
    where watch_id = p_watch.id and shape <> v_shape;
    return false;
  end if;
  perform groundwell.write_trigger_function(p_watch);
  -- Compare one batch now, which finishes a small table. groundwell.reconcile_next does the rest.
  perform groundwell.continue_comparison(p_watch, p_until => '-infinity');
  return false;
end;
$$;
