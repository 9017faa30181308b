-- The columns that the owner has opened to `where` and `select`, in tables whose schema the Data
-- API does not expose. groundwell.expose_columns writes them.
create table groundwell.exposed_columns (
  source regclass primary key,
  column_names name[] not null
);
