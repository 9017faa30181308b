"""A dump carries neither our revokes from the API roles, nor cron jobs, nor the Vault's key."""

import pytest
from psycopg.errors import InsufficientPrivilege

# What a project's default privileges do to objects as they are restored.
DEFAULT_GRANTS = """
grant all on all functions in schema public to anon, authenticated, service_role;
grant all on code_embeddings, compass_knowledge to anon, authenticated, service_role;
"""
CALLS_OF_DEFINER_RPCS = """
select format('select %s(%s)', oid::regproc, (
  select string_agg('null::' || type::regtype, ', ') from unnest(proargtypes) type))
from pg_proc where pronamespace = 'public'::regnamespace and prosecdef
"""


def test_every_definer_rpc_checks_its_caller_whatever_the_grants_say(database):
    database.execute(DEFAULT_GRANTS)
    calls = database.column(CALLS_OF_DEFINER_RPCS)
    assert len(calls) >= 14
    for caller in (database.as_anon(), database.as_user("00000000-0000-4000-8000-00000000000a")):
        for call in calls:
            with pytest.raises(InsufficientPrivilege, match="Only the service role"):
                caller.execute(call)
    for caller in (database.as_service(), database):
        assert caller.value("select groundwell_retry('code')") == 0
