-- A user's own table, recipe, view and function, written against the first release.
-- The rows are fictional.

create table public.tickets (
  id bigint primary key,
  account_id bigint not null,
  owner_id uuid not null default '00000000-0000-4000-8000-000000000001',
  subject text not null,
  body text not null
);
create index on public.tickets (account_id);
alter table public.tickets enable row level security;
grant select on public.tickets to authenticated, service_role;
create policy owned on public.tickets for select using (owner_id = (select auth.uid()));

insert into public.tickets (id, account_id, subject, body) values
(1, 1, 'Tills offline', 'A fictional outage was caused by an expired certificate.'),
(2, 1, 'Credit', 'We promised a fictional refund after the outage.'),
(3, 2, 'Another account', 'A fictional outage somewhere else.');
insert into public.tickets values
(4, 1, '00000000-0000-4000-8000-000000000002', 'Another owner', 'A private fictional outage.');

select groundwell.watch(
  source => 'public.tickets', collection => 'knowledge',
  scope_column => 'account_id', content_column => 'body', title_column => 'subject'
);

create function public.ticket_count(p_account_id bigint)
returns jsonb
language sql stable
set search_path = ''
as $$
  select jsonb_build_object('tickets', count(*)) from public.tickets where account_id = p_account_id
$$;
grant execute on function public.ticket_count to authenticated;

select groundwell.define_recipe(
  name => 'review', records => 'public.ticket_count',
  topics => '[{"name": "promises", "query": "refund for an outage"}]'
);

-- PostgreSQL records that these two depend on Groundwell's RPCs, so an upgrade cannot drop those.
create view public.outages with (security_invoker) as
select
  hit.path,
  hit.source_id
from public.match_hybrid('knowledge', '1', 'outage') as hit;
grant select on public.outages to authenticated;

create function public.indexed_tickets(p_account_id bigint)
returns integer
language sql stable
set search_path = ''
begin atomic
  select (public.index_status('knowledge', p_account_id::text) ->> 'indexed')::integer;
end;
grant execute on function public.indexed_tickets to authenticated;
