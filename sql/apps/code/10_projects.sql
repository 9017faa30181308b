-- Projects and their files, visible to their owner. A table that the app already has is left
-- exactly as it is: its own grants and policies then decide who sees what.

do $$
begin
  if to_regclass('public.projects') is null then
    create table public.projects (
      id uuid primary key default gen_random_uuid(),
      name text not null,
      owner_id uuid default auth.uid()
    );
    create index projects_owner on public.projects (owner_id);
    alter table public.projects enable row level security;
    create policy projects_owner on public.projects to authenticated
      using (owner_id = (select auth.uid()));
    revoke all on public.projects from public, anon, authenticated, service_role;
    grant select, insert, update, delete on public.projects to authenticated, service_role;
  end if;

  if to_regclass('public.project_files') is null then
    create table public.project_files (
      id uuid primary key default gen_random_uuid(),
      project_id uuid not null references public.projects on delete cascade,
      path text not null,
      content text not null default '',
      unique (project_id, path)
    );
    alter table public.project_files enable row level security;
    create policy project_files_owner on public.project_files to authenticated
      using (exists (
        select from public.projects p
        where p.id = project_id and p.owner_id = (select auth.uid())));
    revoke all on public.project_files from public, anon, authenticated, service_role;
    grant select, insert, update, delete on public.project_files to authenticated, service_role;
  end if;
end;
$$;

select groundwell.watch(
  source => 'public.project_files',
  collection => 'code',
  scope_column => 'project_id',
  content_column => 'content',
  title_column => 'path'
);
