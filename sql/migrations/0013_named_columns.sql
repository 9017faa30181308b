-- A column that a request's `where` or `select` names.
create type groundwell.named_column as (
  source regclass,
  name name,
  -- For a column of a referenced table: the constraint that leads there from the searched one.
  foreign_key oid
);
