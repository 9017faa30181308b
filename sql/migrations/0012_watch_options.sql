-- A watch may have a composite key, several content columns, a condition and no scope column, and
-- may cover one Storage bucket.

alter table groundwell.watches rename column id_column to key_columns;
alter table groundwell.watches rename column content_column to content_columns;
alter table groundwell.watches
alter column key_columns type name[] using array[key_columns],
alter column content_columns type name[] using array[content_columns],
alter column scope_column drop not null,
-- As it was given, then as it was checked: on the row `t`, with the columns that it reads.
add column condition text,  -- noqa: RF04
add column condition_sql text,
add column condition_columns name[],
add column thread_column name,
add column author_column name,
add column language text not null default 'english',  -- noqa: RF04
-- Whether the rows are the objects of storage_bucket, in storage.objects.
add column is_bucket boolean not null default false,
-- For a bucket: which folder of an object's path is its scope, counted from 1.
add column scope_folder integer,
drop constraint watches_collection_source_key;

create unique index watches_source on groundwell.watches (
  collection, source, (case when is_bucket then storage_bucket else '' end)
);

-- Each of these constraints was checked for every row written, and cost about as much as the row.
-- The triggers log no null key, and groundwell.forget_watch deletes a watch's jobs.
alter table groundwell.changes drop constraint changes_source_keys_check;
alter table groundwell.jobs drop constraint jobs_watch_id_fkey;
