-- The job groundwell-sweep now does the work of these three as well.

select cron.unschedule(jobid) from cron.job
where jobname in ('groundwell-optimize', 'groundwell-tidy', 'groundwell-reconcile');

delete from cron.job_run_details
where command in (
  'select groundwell.sweep()', 'select groundwell.optimize()', 'select groundwell.tidy()',
  'select groundwell.reconcile_next()'
);
