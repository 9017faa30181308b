-- One row for each fact of the schema: the object's name, and the fact.

with schemas as (
  select
    oid,
    nspname
  from pg_namespace
  where nspname ~ '^(public$|groundwell)'
),

relations as (
  select
    c.*,
    s.nspname || '.' || c.relname as name
  from pg_class as c inner join schemas as s on c.relnamespace = s.oid
  where c.relkind not in ('i', 'I')
),

functions as (
  select
    p.*,
    s.nspname || '.' || p.proname as name
  from pg_proc as p inner join schemas as s on p.pronamespace = s.oid
)

select
  name,
  concat_ws(
    ' ',
    'is a',
    case when relpersistence = 'u' then 'unlogged' end,
    case relkind
      when 'r' then 'table' when 'p' then 'partitioned table' when 'v' then 'view'
      when 'S' then 'sequence' when 'c' then 'type' else relkind::text
    end,
    case when relrowsecurity then 'with row security' end,
    case relreplident when 'f' then 'replica identity full' when 'i' then 'replica identity' end,
    reloptions,
    relacl
  ) as fact
from relations
union all
select
  r.name,
  concat_ws(
    ' ',
    'column',
    a.attname,
    format_type(a.atttypid, a.atttypmod),
    case when a.attcollation <> t.typcollation then 'collate ' || a.attcollation::regcollation end,
    case when a.attstorage <> t.typstorage then 'storage ' || a.attstorage::text end,
    case when a.attnotnull then 'not null' end,
    case when a.attidentity <> '' then 'identity' end,
    case when a.attgenerated <> '' then 'generated ' else 'default ' end
    || pg_get_expr(d.adbin, d.adrelid),
    a.attacl
  ) as fact
from relations as r
inner join pg_attribute as a on r.oid = a.attrelid and a.attnum > 0 and not a.attisdropped
inner join pg_type as t on a.atttypid = t.oid
left join pg_attrdef as d on a.attrelid = d.adrelid and a.attnum = d.adnum
where r.relkind <> 'S'
union all
select
  r.name,
  'constraint ' || pg_get_constraintdef(c.oid) as fact
from relations as r inner join pg_constraint as c on r.oid = c.conrelid
union all
select
  r.name,
  'index ' || pg_get_indexdef(i.indexrelid) as fact
from relations as r inner join pg_index as i on r.oid = i.indrelid
where
  not exists (
    select 1 from pg_constraint as c
    where c.conindid = i.indexrelid and c.conrelid = r.oid
  )
union all
select
  r.name,
  'trigger ' || pg_get_triggerdef(t.oid) as fact
from relations as r inner join pg_trigger as t on r.oid = t.tgrelid and not t.tgisinternal
union all
select
  p.schemaname || '.' || p.tablename as name,
  concat_ws(
    ' ', 'policy', p.policyname, p.cmd, p.roles, 'using ' || p.qual, 'check ' || p.with_check
  ) as fact
from pg_policies as p inner join schemas as s on p.schemaname = s.nspname
union all
select
  name,
  concat_ws(
    ' ',
    'function (' || pg_get_function_arguments(oid) || ')',
    'returns ' || pg_get_function_result(oid),
    case provolatile when 'i' then 'immutable' when 's' then 'stable' end,
    case when prosecdef then 'security definer' end,
    proacl
  ) as fact
from functions
union all
select
  'cron.job' as name,
  concat_ws(' ', jobname, schedule, command) as fact
from cron.job;
