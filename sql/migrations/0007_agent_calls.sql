-- Each user's requests to agent-handler in the minute that began at started_at. Unlogged, since
-- losing it in a crash costs one minute's limit.

create unlogged table groundwell.agent_calls (
  user_id text primary key,
  started_at timestamptz not null,
  calls integer not null
);
create index agent_calls_age on groundwell.agent_calls (started_at);
