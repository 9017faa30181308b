-- Every search scans the change log, so vacuum must give back the pages that a bulk write left
-- empty. It locks the log briefly to do so, and the triggers now wait for that lock. Any dead row
-- calls for a vacuum, because the one row that kept the log long may be the last write for hours.

alter table groundwell.changes set (
  vacuum_truncate = on, autovacuum_vacuum_threshold = 0, autovacuum_vacuum_scale_factor = 0
);
