-- Each scope has a lane in both queues for each size of write, so that an edit passes an import.
-- See groundwell.size_class. Work that is queued now, or that no write caused, counts as bulk.

alter table groundwell.jobs add column size_class smallint not null default 3;
drop index groundwell.jobs_withholding;
create index jobs_withholding on groundwell.jobs (collection, scope_key, size_class, turn)
where withholds;

alter table groundwell.embedding_jobs add column size_class smallint not null default 3;
drop index groundwell.embedding_jobs_scope;
create index embedding_jobs_scope
on groundwell.embedding_jobs (scope_id, model_id, size_class, turn) where due_at < 'infinity';

-- The previous release's indexers stop at their next claim. This refuses the commits that they have
-- under way, and frees their jobs at once for the new indexers.
update groundwell.jobs
set
  lease = null, due_at = '-infinity', attempts = attempts - 1,
  version = nextval('groundwell.job_versions')
where lease is not null;
