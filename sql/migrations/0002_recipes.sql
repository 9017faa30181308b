-- Recipes: what to fetch and what to search for, for each kind of generation.

set local search_path = public, extensions, pg_temp;

create table groundwell.recipes (
  name text primary key,
  description text not null,
  -- A signature as text, because pg_upgrade refuses regprocedure columns. Null: searches only.
  records_function text,
  scope_type text,
  -- Each is {name, argument, type, required, description}.
  params jsonb not null,
  budget integer not null check (budget > 0),
  shrinkable text[] not null
);

create table groundwell.recipe_topics (
  recipe text not null references groundwell.recipes on delete cascade,
  name text not null,
  ordinal integer not null,
  query text not null,
  source_types text[],
  primary key (recipe, name)
);

-- Written by knowledge-ingest alone, so that no request has to embed a topic's query.
create table groundwell.topic_vectors (
  model_id smallint not null references groundwell.models on delete cascade,
  query_hash uuid not null,
  -- Null while a worker is embedding it; another may try after leased_until.
  embedding halfvec,
  leased_until timestamptz not null,
  primary key (model_id, query_hash)
);
