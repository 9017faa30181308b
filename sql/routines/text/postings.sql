-- The format of a posting list: a sorted array of integers, one for each chunk that holds the term.
-- The high bits of an entry are the chunk's place in its segment, and the low bits its weight.
--
-- A row of groundwell.postings is a block, with one long list or many short ones. The list of
-- terms[i] is entries[bounds[i] + 1 : bounds[i + 1]]. The blocks of a segment cover ranges of terms
-- that do not overlap, so a term can only be in the first block whose last_term is not below it.

create or replace function groundwell.posting_weight_bits()
returns integer
language sql immutable parallel safe
set search_path = public, extensions, pg_temp
as $$ select 10 $$;

-- What a weight is multiplied by, so that BM25's greatest weight, k1 + 1, just fits in its bits.
create or replace function groundwell.posting_weight_scale()
returns integer
language sql immutable parallel safe
set search_path = public, extensions, pg_temp
as $$ select ((1 << groundwell.posting_weight_bits()) - 1) / (groundwell.bm25_k1() + 1) $$;
