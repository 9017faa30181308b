-- Stops if the app already has a function, view or table with one of the names in groundwell.names.

do $$
declare
  v_taken text := (
    select string_agg(kind || ' ' || identity, ', ')
    from groundwell.objects_named(current_setting('groundwell.names')::text[])
    where not is_ours);
begin
  if v_taken is not null then
    raise exception 'Groundwell needs names that are taken: %.', v_taken
    using errcode = 'PT409', hint = 'Run `groundwell db migrate --adopt`. It moves them to the '
      'schema groundwell_adopted and drops nothing.';
  end if;
end;
$$;
