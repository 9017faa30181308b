-- Points: invoices and credit memos add them, and delivered tasks use them.

do $$
begin
  if to_regclass('public.compass_invoices') is not null then return; end if;
  create table public.compass_invoices (
    id uuid primary key default gen_random_uuid(),
    contract_id uuid not null references public.contracts (id) on delete cascade,
    points numeric not null default 0 check (points >= 0),
    amount numeric,
    status text not null default 'open' check (status in ('draft', 'open', 'paid', 'void')),
    issued_on date not null default current_date
  );
  create index on public.compass_invoices (contract_id);
  call groundwell_agency.protect('public.compass_invoices');
end
$$;

-- Negative points take back points that were invoiced.
do $$
begin
  if to_regclass('public.compass_credit_memos') is not null then return; end if;
  create table public.compass_credit_memos (
    id uuid primary key default gen_random_uuid(),
    contract_id uuid not null references public.contracts (id) on delete cascade,
    points numeric not null default 0,
    reason text,
    issued_on date not null default current_date
  );
  create index on public.compass_credit_memos (contract_id);
  call groundwell_agency.protect('public.compass_credit_memos');
end
$$;

-- A delivered task with no date counts on the day that it was created.
do $$
begin
  if to_regclass('public.compass_tasks') is not null then return; end if;
  create table public.compass_tasks (
    id uuid primary key default gen_random_uuid(),
    contract_id uuid not null references public.contracts (id) on delete cascade,
    name text not null default '',
    points numeric not null default 0 check (points >= 0),
    status text not null default 'planned'
      check (status in ('planned', 'working', 'delivered', 'cancelled')),
    delivered_on date,
    created_at timestamptz not null default clock_timestamp()
  );
  create index on public.compass_tasks (contract_id);
  call groundwell_agency.protect('public.compass_tasks');
end
$$;
