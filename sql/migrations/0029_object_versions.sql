-- Earlier releases indexed an object's old versions with the text of its current one, and an old
-- version can become current again. Clearing the fingerprints makes the next comparison read every
-- object of a versioned bucket again. Older projects have no versioning_status.
do $$
begin
  if to_regclass('storage.buckets') is not null then
    update groundwell.documents d set fingerprint = '00000000-0000-0000-0000-000000000000'
    from groundwell.watches w join storage.buckets b on b.id = w.storage_bucket
    where d.watch_id = w.id and w.source = to_regclass('storage.objects')
      and to_jsonb(b) ->> 'versioning_status' <> 'DISABLED';
  end if;
end;
$$;
