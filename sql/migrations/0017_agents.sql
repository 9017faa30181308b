-- Agents defined in SQL, and topics that choose rows or follow a recipe's records.

set local search_path = public, extensions, pg_temp;

create table groundwell.agents (
  name text primary key,
  instructions text not null,
  -- Any of scopes, collection, sources and where, as a request writes them.
  search jsonb not null, -- noqa: RF04
  -- Deferred, because define_recipe replaces a recipe by deleting and inserting it.
  recipe text references groundwell.recipes deferrable initially deferred,
  model text -- noqa: RF04
);
create index agents_recipe on groundwell.agents (recipe);

alter table groundwell.recipe_topics
-- Any of sources and where.
add column row_filters jsonb not null default '{}',
-- Whether the query has {{key.field}} to fill in. In earlier topics, braces stay text.
add column is_template boolean not null default false;
