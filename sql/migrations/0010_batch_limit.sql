-- The most texts that a worker may lease for a model whose provider refused a larger batch.
-- Null means no limit. It is stored because a worker remembers nothing from one run to the next.

alter table groundwell.models add column batch_limit integer check (batch_limit > 0);
