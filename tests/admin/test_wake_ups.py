"""A wake-up is only a hint, so nothing that goes wrong with one may reach its caller."""

import pytest

from groundwell.admin.cloud.project import HostedProject
from groundwell.admin.doctor import delivery
from tests.support.memos import TABLE, WATCH

# Vault raises this for a secret from another project, when it is read and when it is updated.
RESTORED_SECRET = """
create function vault.decrypt(secret text) returns text language plpgsql as $$
begin
  if secret = 'under another key' then
    raise data_exception using message = 'invalid ciphertext';
  end if;
  return secret;
end $$;
create or replace view vault.decrypted_secrets as
select id, name, description, secret, vault.decrypt(secret) as decrypted_secret, key_id,
  created_at, updated_at
from vault.secrets;
update vault.secrets set secret = 'under another key';
create function vault.decrypt_old() returns trigger language plpgsql
as $$ begin perform vault.decrypt(old.secret); return new; end $$;
create trigger decrypt_old before update on vault.secrets
for each row execute function vault.decrypt_old();
"""
WRITE = "insert into memos (client_no, body) values (1, 'A memo.')"
SENT = "select count(*) from net.http_request_queue"


@pytest.fixture
def wired(database):
    """No stand-in for pg_net runs, so requests stay in its queue."""
    database.execute(f"{TABLE}; {WATCH}; select groundwell.set_signing_secret('secret')")
    database.execute("select groundwell.set_worker_url('knowledge', 'http://indexer.invalid')")
    return database


def test_a_secret_that_cannot_be_decrypted_stops_nothing_and_can_be_replaced(wired):
    wired.as_superuser().execute(RESTORED_SECRET)
    wired.execute(f"{WRITE}; {WATCH}; select groundwell.sweep(), groundwell.retry('knowledge')")
    assert wired.value("select count(*) from groundwell.jobs") == 1
    assert wired.value(SENT) == 0
    *_, finding = delivery.check_wake_ups(wired.connection, patience=0)
    assert "cannot decrypt" in finding.message

    deployment = HostedProject(wired.url)
    assert deployment.signing_secret() is None
    deployment.set_signing_secret("new")
    assert deployment.signing_secret() == "new"
    assert wired.value("select groundwell.wake('knowledge')")


@pytest.mark.parametrize(
    "table", ["net.http_request_queue", "vault.secrets", "groundwell.collections"]
)
def test_a_locked_table_costs_the_wake_up_and_not_the_write(wired, table):
    holder = wired.as_superuser()
    wired.execute("set statement_timeout = '2s'")
    with holder.connection.transaction():
        holder.execute(f"lock table {table}")
        wired.execute(WRITE)
        assert wired.value("select groundwell.wake('knowledge')") is None
    assert wired.value("select count(*) from groundwell.changes") == 1
    assert wired.value(SENT) == 0


def test_a_changed_watch_wakes_a_worker_for_the_rows_that_it_withholds(wired):
    wired.execute(f"{WRITE}; select groundwell.drain_changes(); delete from net.http_request_queue")
    wired.execute(WATCH)
    assert wired.value(SENT) == 0
    wired.execute(WATCH.replace("=> 'kind'", "=> 'kind', condition => 'not pinned'"))
    assert wired.value(SENT) == 1


def test_doctor_shows_the_error_that_a_wake_up_hides(wired):
    wired.as_superuser().execute("revoke insert on net.http_request_queue from public")
    assert wired.value("select groundwell.wake('knowledge')") is None
    *_, finding = delivery.check_wake_ups(wired.connection, patience=0)
    assert "permission denied for table http_request_queue" in finding.message


def test_a_transaction_sends_one_wake_up_however_long_it_lasts(wired):
    half_a_second_passes = "select setval('groundwell.knowledge_wake_clock', 1)"
    with wired.connection.transaction():
        wired.execute(f"{WRITE}; {half_a_second_passes}; {WRITE}; {half_a_second_passes}")
    assert wired.value(SENT) == 1
    wired.execute(WRITE)
    assert wired.value(SENT) == 2
