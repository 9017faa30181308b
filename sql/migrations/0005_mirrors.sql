-- Where `groundwell index` and `groundwell ingest` took their files from. The machine is a host
-- name, or empty in the embedded stack. As elsewhere, no foreign key points at an app's table.

-- Keeps two folders of the same name out of each other's project.
create table groundwell.mirrored_folders (
  machine text not null,
  folder text not null,
  project_id text not null,
  primary key (machine, folder),
  unique (machine, project_id)
);

-- Lets a folder's deletions be mirrored without touching a contract's other uploads.
create table groundwell.mirrored_uploads (
  contract_id text not null,
  path text not null,
  machine text not null,
  origin text not null,
  primary key (contract_id, path)
);
