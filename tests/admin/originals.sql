-- A database that was built by hand from the original plan for code search.

create table public.projects (id uuid primary key default gen_random_uuid(), name text);
create table public.project_files (
  id uuid primary key default gen_random_uuid(),
  project_id uuid references public.projects,
  path text,
  content text
);
create table public.code_embeddings (
  id uuid primary key default gen_random_uuid(),
  project_id uuid not null references public.projects on delete cascade,
  file_id uuid not null references public.project_files on delete cascade,
  chunk_content text not null,
  embedding vector(768)
);
create index on public.code_embeddings using ivfflat (embedding vector_cosine_ops);
grant all on all tables in schema public to anon, authenticated, service_role;

create function public.match_code_chunks(
  query_embedding vector(768), match_threshold float, match_count int, p_project_id uuid
) returns table (chunk_content text) language plpgsql as $$
begin
  return query select e.chunk_content from public.code_embeddings e
  where e.project_id = p_project_id and 1 - (e.embedding <=> query_embedding) > match_threshold
  order by e.embedding <=> query_embedding limit match_count;
end;
$$;

insert into public.projects (name) values ('Fictional shop');
insert into public.project_files (project_id, path, content)
select
  id,
  'cart.py' as path,
  'def add_to_cart(item): pass' as content
from public.projects;
insert into public.code_embeddings (project_id, file_id, chunk_content)
select
  project_id,
  id,
  'an old chunk' as chunk_content
from public.project_files;

create function public.handle_project_file_change() returns trigger language plpgsql as $$
begin
  perform net.http_post(
    url := 'http://127.0.0.1:1/functions/v1/code-indexer', body := to_jsonb(new));
  return new;
end;
$$;
create trigger on_project_file_change after insert or update on public.project_files
for each row execute function public.handle_project_file_change();
