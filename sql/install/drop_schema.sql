-- The last step of uninstalling. Nothing cascades, so an object of the app's that depends on one of
-- ours stops it.

do $$
declare
  v_kind record;
  v_names text;
  v_object record;
begin
  -- Only what something depends on is left, so this fails and says what that is.
  for v_object in
    select * from groundwell.objects_named(array(
      select unnest(declared) from groundwell.applied_scripts where name not like 'apps/%'))
    where is_ours order by name not like 'public.%'
  loop
    execute format('drop %s %s', v_object.kind, v_object.identity);
  end loop;
  drop function groundwell.objects_named;

  -- Types hold rows of tables, and a table holds a type, so neither kind could be dropped first.
  for v_object in
    select c.oid::regclass as type, a.attname
    from pg_class c join pg_attribute a on a.attrelid = c.oid and not a.attisdropped
    where c.relnamespace = 'groundwell'::regnamespace and c.relkind = 'c'
  loop
    execute format('alter type %s drop attribute %I', v_object.type, v_object.attname);
  end loop;

  for v_kind in
    select * from (values ('r', 'table'), ('S', 'sequence'), ('c', 'type')) k (letter, word)
  loop
    select string_agg(format('groundwell.%I', relname), ', ') into v_names
    from pg_class where relnamespace = 'groundwell'::regnamespace and relkind::text = v_kind.letter;
    if v_names is not null then
      execute format('drop %s %s', v_kind.word, v_names);
    end if;
  end loop;
  -- In a database of the first release, an index used this one until its table was dropped.
  drop function if exists groundwell.term_keys;
  drop schema groundwell;
  begin
    if to_regnamespace('groundwell_agency') is not null then
      drop schema groundwell_agency;
    end if;
  exception when dependent_objects_still_exist then
    raise info 'Kept the schema groundwell_agency, since the policies of your tables use it.';
  end;

  if to_regnamespace('groundwell_adopted') is not null then
    for v_object in
      select i.type, i.identity
      from pg_depend d cross join lateral pg_identify_object(d.classid, d.objid, 0) i
      where d.refclassid = 'pg_namespace'::regclass
        and d.refobjid = 'groundwell_adopted'::regnamespace and i.type <> 'sequence'
    loop
      execute format('alter %s %s set schema public', v_object.type, v_object.identity);
      raise info 'Moved % % back to the schema public.', v_object.type, v_object.identity;
    end loop;
    drop schema groundwell_adopted;
  end if;
end;
$$;

notify pgrst, 'reload schema';
