-- A dictionary for prefix search and typo tolerance, since a term is only a hash of a stem.

create table groundwell.words (
  scope_id integer not null references groundwell.scopes on delete cascade,
  term integer not null,
  -- In lower case, without accents.
  word text collate "C" not null,
  primary key (scope_id, word, term)
);

alter type groundwell.staged_chunk add attribute language text;

-- noqa: disable=LT01
-- Regular expressions that a hit must match, for the query's quoted phrases.
alter type groundwell.retrieval add attribute phrases text[];
-- Whether the query's words have been checked for typos.
alter type groundwell.retrieval add attribute is_spell_checked boolean;
