-- Makes the seven kinds of content searchable.

do $$
declare
  kind record;
  absent text;
begin
  for kind in
    select * from (values
      ('public.compass_notes'::regclass, 'title', 'note', null),
      ('public.compass_deliverables', 'title', null, 'type'),
      ('public.compass_transcripts', 'title', 'transcript', null),
      ('public.compass_research', 'title', 'research', null),
      ('public.compass_feedback', 'title', 'feedback', null),
      ('public.compass_post_mortems', 'title', 'post_mortem', null),
      ('public.compass_uploads', 'path', null, 'source_type')
    ) as kinds (source, title_column, source_type, source_type_column)
  loop
    -- A watch that exists may have been adapted to the app's own columns.
    continue when exists (
      select from groundwell.watches as w
      where w.collection = 'knowledge' and w.source = kind.source
    );

    absent := groundwell_agency.absent_columns(
      kind.source, array['contract_id', 'content', 'created_at', kind.source_type_column]
    );
    if absent is not null then
      raise warning '% is not watched, because it lacks these columns: %.', kind.source, absent
        using hint = 'Call groundwell.watch with the names of its own columns.';
      continue;
    end if;

    perform groundwell.watch(
      source => kind.source,
      collection => 'knowledge',
      scope_column => 'contract_id',
      content_column => 'content',
      title_column => case
        when groundwell_agency.absent_columns(kind.source, array[kind.title_column]) is null
          then kind.title_column
      end,
      date_column => 'created_at',
      source_type => kind.source_type,
      source_type_column => kind.source_type_column
    );
  end loop;
end
$$;
