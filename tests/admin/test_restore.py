"""A dump carries neither our revokes from the API roles, nor cron jobs, nor the Vault's key."""

import pytest
from psycopg.errors import InsufficientPrivilege

from groundwell.admin.doctor import installation
from groundwell.admin.drift import find_drift
from groundwell.admin.migrate import Outcome, migrate
from groundwell.admin.scripts import load_scripts
from groundwell.resources import resource_path
from tests.support.schema import schema_of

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


def test_no_user_is_granted_a_definer_rpc(database):
    # Supabase's lints 0028 and 0029, which the CLI's advisors lack.
    granted = f"{CALLS_OF_DEFINER_RPCS} and has_function_privilege('{{}}', oid, 'execute')"
    assert database.column(granted.format("service_role"))
    for role in ("anon", "authenticated"):
        assert database.column(granted.format(role)) == []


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


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (DEFAULT_GRANTS, "public.groundwell_claim_documents is open to anon"),
        ("grant trigger on code_embeddings to anon", "public.code_embeddings"),
        ("revoke all on function match_hybrid from anon", "public.match_hybrid"),
        ("grant usage on schema groundwell to anon", "Role anon can use schema groundwell"),
        ("select cron.unschedule(jobid) from cron.job", "groundwell-sweep is missing"),
    ],
)
def test_migrate_restores_grants_and_cron_jobs_when_it_is_up_to_date(database, damage, said):
    def state():
        return sorted(schema_of(database)), sorted(database.column("select command from cron.job"))

    expected = state()
    database.execute(damage)
    assert said in " ".join(find_drift(database.connection, load_scripts(resource_path("sql"), ())))
    assert "Restored" in migrate(database.url).notes[0]
    assert state() == expected
    assert migrate(database.url) == Outcome()


def test_doctor_names_one_fix_for_the_grants_of_a_restored_database(database):
    database.execute(DEFAULT_GRANTS)
    (finding,) = installation.check_grants(database.connection)
    assert (finding.status, finding.fix) == ("failed", "Run `groundwell db migrate`.")
    assert "more" in finding.message
