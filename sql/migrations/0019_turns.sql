-- The speakers' turns that begin inside a chunk, as [offset in the chunk, speaker, seconds]. The
-- turn in which the chunk itself begins is in its `speaker` and `seconds`.

alter table groundwell.chunk_texts add column turns jsonb;
