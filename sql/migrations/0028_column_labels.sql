-- A record's text names each column before its value. These are the ranges of a chunk's content,
-- counted in characters from 0, that hold those names. They are shown but not tokenised.
alter table groundwell.chunk_texts add column labels int4multirange;
