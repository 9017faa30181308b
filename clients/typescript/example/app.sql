-- A fictional help centre. Signed-in users can read drafts too, but the agent never sees one.

create table public.articles (
  id bigint primary key,
  product text not null,
  title text not null,
  body text not null,
  status text not null
);
create index on public.articles (product);
alter table public.articles enable row level security;
create policy signed_in on public.articles for select to authenticated using (true);
grant select on public.articles to authenticated, service_role;

insert into public.articles values
(1, 'shop', 'Refunds', '💳 Refunds reach your card within five days.', 'published'),
(2, 'shop', 'Shipping', 'Parcels ship on weekdays, and tracking follows by e-mail.', 'published'),
(3, 'shop', 'Instant refunds', 'Next year, refunds will be instant.', 'draft');

select groundwell.watch(
  source => 'public.articles', collection => 'knowledge',
  scope_column => 'product', content_column => 'body', title_column => 'title'
);

select groundwell.define_agent(
  name => 'help',
  instructions => 'You are the assistant of a help centre. Offer a ticket if no article helps.',
  search => '{"sources": ["public.articles"], "where": {"status": "published"}}'
);
