-- The baselines' tables, filled with the main project's chunks and vectors. None checks access.

set search_path = public, extensions;

create view public.sample as
select
  p.id as project_id,
  d.source_key::uuid as file_id,
  v.embedding::vector as embedding,
  groundwell.chunk_id(d.watch_id, d.source_key, c.ordinal) as id,
  groundwell.embedded_text(t.context, t.content) as content
from public.projects as p
inner join groundwell.scopes as s on s.scope_key = p.id::text
inner join groundwell.documents as d on s.id = d.scope_id
inner join groundwell.chunks as c on d.id = c.document_id
inner join groundwell.chunk_texts as t on c.document_id = t.document_id and c.ordinal = t.ordinal
inner join groundwell.vectors as v on c.scope_id = v.scope_id and c.text_hash = v.text_hash
where p.name = 'main';

-- The design that Groundwell replaces: IVFFlat, built while the table is empty.
create schema original;
create table original.code_embeddings (
  id uuid primary key,
  project_id uuid not null,
  file_id uuid not null,
  chunk_content text not null,
  embedding vector(768)
);
create index on original.code_embeddings using ivfflat (embedding vector_cosine_ops)
with (lists = 100);
insert into original.code_embeddings
select
  id,
  project_id,
  file_id,
  content,
  embedding
from public.sample;

create schema textbook;
create table textbook.chunks (
  id uuid primary key,
  project_id uuid not null,
  content text not null,
  embedding vector(768) not null,
  words tsvector generated always as (to_tsvector('english', content)) stored
);
insert into textbook.chunks
select
  id,
  project_id,
  chunk_content,
  embedding
from original.code_embeddings;
create index on textbook.chunks (project_id);
create index on textbook.chunks using gin (words);
