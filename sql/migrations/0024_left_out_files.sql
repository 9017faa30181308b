-- The files that `groundwell index` and `groundwell ingest` found but did not store, and why.

create table groundwell.left_out_files (
  collection text not null,
  scope_key text collate "C" not null,
  -- A folder that is left out whole ends with a slash.
  path text not null,
  reason text not null,
  -- What git ignores is explained on request, but not counted as skipped.
  is_ignored boolean not null,
  -- What `ingest` was given; giving it again replaces these rows. Empty for a project.
  origin text not null,
  -- A path may be too long for an index entry.
  id bigint generated always as identity primary key
);
create index left_out_files_scope on groundwell.left_out_files (collection, scope_key);
