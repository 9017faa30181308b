import signal
import subprocess

from tests.support.api import wait_for
from tests.support.commands import PROGRAM, hosted_shell
from tests.support.folders import write_files
from tests.support.providers.openai import FakeOpenAI


def paths(reply):
    return {hit["path"] for hit in reply["hits"]}


def test_index_reports_what_it_and_the_indexer_skipped(shell, shop):
    report = shell.json(f"index {shop}")

    assert report["projectId"] == shell.json(f"index {shop} --project shop")["projectId"]
    assert (report["added"], report["indexed"]) == (0, 4)
    assert report["freshness"]["fresh"]
    assert [each["path"] for each in report["skipped"]] == [".env", "blank.py"]
    assert all(each["reason"] for each in report["skipped"])
    assert "  .env: a secret\n" in shell.run(f"index {shop}")


def test_edits_renames_and_deletions_are_right_in_the_next_search(shell, tmp_path):
    write_files(tmp_path, {"a.py": "walrus = 1", "b.py": "walrus = 2", "c.py": "walrus = 3"})
    shell.run(f"index {tmp_path} --project zoo")
    write_files(tmp_path, {"a.py": "otter = 1"})
    (tmp_path / "b.py").rename(tmp_path / "d.py")
    (tmp_path / "c.py").unlink()

    assert "1 added, 1 updated, 2 removed" in shell.run(f"index {tmp_path}")
    assert paths(shell.json("search walrus --project zoo")) == {"d.py"}
    assert paths(shell.json("search otter --project zoo")) == {"a.py"}


def test_a_mistyped_folder_leaves_the_project_alone(shell, shop):
    assert shell.error(f"index {shop}x --project shop")["code"] == "not_found"
    assert shell.json("status --project shop")["indexed"] == 4


def test_ingest_names_documents_and_shows_failures_with_reasons(shell, tmp_path):
    files = {"docs/q1/plan.md": "The retainer renews.", "call.txt": "Renew the retainer soon."}
    write_files(tmp_path, {**files, "docs/broken.pdf": b"%PDF-1.7\n\0\1\2\3", "docs/a.png": b"x"})
    command = f"ingest {tmp_path}/docs {tmp_path}/call.txt --contract Renewals --type note"

    report = shell.json(command)
    reply = shell.json(f"search retainer --contract {report['contractId']} --type note")

    assert paths(reply) == {"q1/plan.md", "call.txt"}
    assert report["skipped"] == [{"path": "a.png", "reason": "an image"}]
    [failure] = report["failed"]
    assert f"Failed (1)\n  broken.pdf: {failure['reason']}" in shell.run(command)
    assert shell.json("retry --contract Renewals") == {"requeued": 1}


def test_index_waits_for_vectors_but_not_for_a_provider_that_is_down(api, tmp_path):
    shell = hosted_shell(api)
    with FakeOpenAI() as provider:
        api.configure(**provider.settings)
        api.set_model(provider.spec)
        provider.delay = 0.3
        write_files(tmp_path, {"a.py": "walrus = 1"})
        assert shell.json(f"index {tmp_path}")["freshness"]["fresh"]
        assert len(provider.embedded) == 1

        provider.fail(provider.no_credit())
        write_files(tmp_path, {"b.py": "otter = 2"})
        outcome = shell.attempt(f"index {tmp_path}")

        assert outcome.status == 0
        assert "1 chunk without a vector" in outcome.err
        assert "Degraded" in outcome.err
        code = shell.json("status")["collections"][0]
        assert (code["model"], code["pending"], code["unembedded"]) == (provider.spec, 0, 1)
        assert code["degraded"]


def test_index_gives_up_on_workers_that_never_come(api, tmp_path, monkeypatch):
    monkeypatch.setattr("groundwell.cli.mirror.waiting._STALL_SECONDS", 0.2)
    api.database.execute("update groundwell.collections set worker_url = worker_url || '-gone'")

    error = hosted_shell(api).error(f"index {write_files(tmp_path, {'a.py': 'a = 1'})}")

    assert error["code"] == "stalled"
    assert "1 pending" in error["message"]


def test_watch_mirrors_until_it_is_interrupted(shell, tmp_path):
    write_files(tmp_path, {"a.py": "walrus = 1"})
    command = [*PROGRAM, "index", tmp_path, "--project", "watched", "--watch"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    # A shell's background job ignores SIGINT, and its children would inherit that.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(command, env=shell.environment, **pipes)
    signal.signal(signal.SIGINT, inherited)
    with process:
        try:
            assert any("Watching" in line for line in process.stdout)
            write_files(tmp_path, {"b.py": "otter = 2"})
            wait_for(lambda: paths(shell.json("search otter -p watched --wait-ms 5000")))
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stdout.read()
    assert process.returncode == 130
