-- Contracts, and their members.

do $$
begin
  if to_regclass('public.contracts') is null then
    create table public.contracts (
      id uuid primary key default gen_random_uuid(),
      name text not null,
      status text not null default 'active',
      engagement_type text,
      channels text[] not null default '{}',
      monthly_budget numeric check (monthly_budget >= 0),
      currency text,
      monthly_points numeric check (monthly_points >= 0),
      starts_on date,
      ends_on date,
      created_at timestamptz not null default clock_timestamp()
    );
    call groundwell_agency.protect('public.contracts', p_contract_column => 'id');
    -- A new contract has no team yet, so the app's backend opens and closes contracts.
    revoke insert, delete on public.contracts from authenticated;
  elsif not exists (
    select from pg_attribute
    where attrelid = 'public.contracts'::regclass and attname = 'id' and atttypid = 'uuid'::regtype
  ) then
    raise exception 'The agency app needs public.contracts to have a uuid key named id.'
      using hint = 'Migrate without this app, then follow docs/guides/your-own-tables.md.';
  end if;
end
$$;

do $$
declare
  absent text;
begin
  if to_regclass('public.contract_members') is null then
    create table public.contract_members (
      contract_id uuid not null references public.contracts (id) on delete cascade,
      user_id uuid not null,
      role text not null default 'client' check (role in ('team', 'client')),
      primary key (contract_id, user_id)
    );
    create index on public.contract_members (user_id);
    call groundwell_agency.protect('public.contract_members');
  end if;

  absent := groundwell_agency.absent_columns(
    'public.contract_members', array['contract_id', 'user_id', 'role']
  );
  if absent is not null then
    raise exception 'The agency app needs these columns in public.contract_members: %.', absent
      using hint = 'Migrate without this app, then follow docs/guides/your-own-tables.md.';
  end if;
end
$$;
