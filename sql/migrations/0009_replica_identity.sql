-- Under a publication FOR ALL TABLES, PostgreSQL refuses to delete from a table that has neither a
-- primary key nor a replica identity. These three have no key, so that inserts stay cheap.

alter table groundwell.changes replica identity full;
alter table groundwell.watch_faults replica identity full;
alter table groundwell.signs replica identity full;
