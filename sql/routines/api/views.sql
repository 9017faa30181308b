-- Two read-only views of the index. A filter on the scope column is applied before anything is
-- read. security_barrier keeps other filters from seeing the keys of scopes that are hidden from
-- the caller.

create or replace function groundwell.scope_keys(p_collection text)
returns table (scope_key text)
language sql stable security definer
set search_path = public, extensions, pg_temp
as $$ select scope_key collate "default" from groundwell.scopes where collection = p_collection $$;

create or replace function groundwell.chunk_rows(p_access groundwell.access, p_scope text)
returns table (
  id uuid, source_type text, source_id text, heading text, content text, embedding vector,
  created_at timestamptz
)
language sql stable security definer
set search_path = public, extensions, pg_temp
as $$
  select groundwell.chunk_id(d.watch_id, d.source_key, c.ordinal), d.source_type, d.source_key,
    t.heading, t.content, v.embedding::vector, coalesce(d.document_date, d.indexed_at)
  from groundwell.documents d
  join groundwell.scopes s on s.id = d.scope_id and s.scope_key = p_scope
  join groundwell.chunks c on c.document_id = d.id
  join groundwell.chunk_texts t using (document_id, ordinal)
  left join groundwell.vectors v on v.scope_id = c.scope_id and v.text_hash = c.text_hash
    and v.model_id = (select model_id from groundwell.collections where name = p_access.collection)
  where d.id = any(p_access.document_ids)
  order by d.watch_id, d.source_key, c.ordinal
$$;

create or replace view public.code_embeddings
with (security_invoker = true, security_barrier = true) as
select
  c.id,
  s.scope_key as project_id,
  c.source_id as file_id,
  c.content as chunk_content,
  c.embedding
from groundwell.scope_keys('code') as s
cross join groundwell.chunk_rows(groundwell.access_to('code', s.scope_key), s.scope_key) as c;

create or replace view public.compass_knowledge
with (security_invoker = true, security_barrier = true) as
select
  c.id,
  s.scope_key as contract_id,
  c.source_type,
  c.source_id,
  c.heading as section_heading,
  c.content,
  c.embedding,
  c.created_at
from groundwell.scope_keys('knowledge') as s
cross join groundwell.chunk_rows(groundwell.access_to('knowledge', s.scope_key), s.scope_key) as c;

select groundwell.grant_to_readers(array[
  'groundwell.scope_keys',
  'groundwell.chunk_rows',
  'public.code_embeddings',
  'public.compass_knowledge'
]);
