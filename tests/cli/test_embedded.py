"""The commands on a real embedded stack. The tests share one home, in which the demo runs."""

import json
import os
import signal
import subprocess
import time
import uuid
from contextlib import suppress

import httpx
import pytest

from groundwell import connect
from groundwell.cli.mcp.target import Target
from groundwell.cli.mcp.workspace import Workspace
from groundwell.local.files import locked
from groundwell.local.home import Home
from groundwell.local.stack import Stack
from groundwell.settings import Settings
from tests.support.api import wait_for
from tests.support.commands import PROGRAM, embedded_shell
from tests.support.folders import commit, write_files

CONFIG = '''import logging


def set_up_logging():
    """Send the log to the terminal."""
    logging.basicConfig()
'''


@pytest.fixture(scope="module")
def shell():
    with embedded_shell() as shell:
        yield shell


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    files = {"config.py": CONFIG, "maths.py": "def add(a, b):\n    return a + b\n"}
    return write_files(tmp_path_factory.mktemp("code") / "tiny", files)


def test_the_mcp_handshake_does_not_wait_for_the_stack_and_stdout_is_only_protocol(shell, folder):
    home = Home(shell.settings["home"])
    home.create()
    command = [*PROGRAM, "mcp", folder, "--verbose"]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)

    def send(method, **fields):
        print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=server.stdin)
        server.stdin.flush()
        return json.loads(server.stdout.readline())["result"] if "id" in fields else None

    def search():
        call = {"name": "search_codebase", "arguments": {"query": "logging"}}
        return send("tools/call", id=3, params=call)["content"][0]["text"]

    with subprocess.Popen(command, env=shell.environment, text=True, **pipes) as server:
        # Hold the start lock, so that the stack cannot start.
        with locked(home.start_lock):
            about = {"name": "tests", "version": "1"}
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about}
            assert send("initialize", id=1, params=hello)["serverInfo"]["name"] == "groundwell"
            send("notifications/initialized")
            assert len(send("tools/list", id=2)["tools"]) == 9
        while "not ready yet" in (found := search()):
            pass
        assert found.startswith("[1] config.py:")

        server.stdin.close()
        assert server.stdout.read() == ""
    assert server.returncode == 0


def test_the_demo_runs_from_files_to_context_with_the_local_model(shell, folder):
    shown = shell.run(f"demo {folder}")
    results = shell.json(f"demo {folder}")

    assert "Project tiny: 2 files indexed" in shown
    assert "[1] config.py:" in shown
    assert "fictional" in shown
    assert f"{results['consoleUrl']}\nKeep this link secret" in shown
    assert results["model"].startswith("local:")
    assert results["context"]["currentRoadmap"]
    assert results["context"]["relevantContext"]
    # The query shares no word with either file, so only a vector can find the hit.
    [hit] = shell.json("search 'sum of two numbers' -p tiny --limit 1 --wait-ms 60000")["hits"]
    assert hit["path"] == "maths.py"


def test_status_and_token_give_what_a_program_needs(shell, folder):
    project = shell.json(f"index {folder}")["projectId"]
    status = shell.json("status")
    token = shell.run(f"token --user {uuid.uuid4()}").strip()
    settings = Settings(home=shell.settings["home"])

    assert {"apiUrl", "databaseUrl", "anonKey", "serviceKey", "consoleUrl"} < status.keys()
    assert {"id": project, "name": "tiny"} in status["projects"]
    assert status["serviceKey"] not in shell.run("status")
    assert connect(settings=settings).search("add", project_id=project).hits
    assert not connect(token, settings=settings).search("add", project_id=project).hits


def test_with_no_folder_mcp_serves_the_editors_repository(shell, tmp_path, monkeypatch):
    monkeypatch.chdir(commit(tmp_path, {"zoo.py": "walrus = 1"}))
    workspace = Workspace(Settings(home=shell.settings["home"]), Target())

    assert workspace.context(code=True, contract=None).scope == shell.json("index")["projectId"]


def test_remove_asks_first_and_leaves_the_files(shell, folder):
    shell.run(f"demo {folder}")
    [contract] = shell.json("status")["contracts"]
    assert "--yes" in shell.error("remove -p tiny")["hint"]

    shell.run("remove -p tiny --yes")
    shell.run(f"remove -c {contract['id']} --yes")

    status = shell.json("status")
    assert status["contracts"] == []
    assert "tiny" not in [project["name"] for project in status["projects"]]
    assert shell.json(f"index {folder} --no-wait")["added"] == 2


def test_status_does_not_start_a_stack_that_is_down(shell):
    assert shell.json("up")["running"]
    shell.run("down")

    assert "is stopped" in shell.run("status")
    assert not shell.json("status")["running"]


def test_a_stack_that_mcp_started_stops_after_its_last_client_unless_it_is_kept(folder):
    with embedded_shell(embedding_model="none", idle_stop_seconds=1) as shell:
        home = Home(shell.settings["home"])
        stack, supervisor = Stack(Settings(home=home.path)), home.lock("supervisor")

        def editor():
            command = [*PROGRAM, "mcp", folder]
            return subprocess.Popen(command, env=shell.environment, stdin=subprocess.PIPE)

        with editor() as server:
            wait_for(stack.info, timeout=120)
            time.sleep(2)
            assert stack.info()
            console = stack.info().api_url + "/console/"
            server.kill()
        for _ in range(10):
            assert httpx.get(console, trust_env=False).is_success
            time.sleep(0.25)
        wait_for(lambda: not supervisor.holder(), timeout=30)
        assert not any(home.lock(name).holder() for name in ("api", "indexers"))

        with editor():
            wait_for(stack.info, timeout=120)
            shell.run("up")
        time.sleep(2)
        assert stack.info()

        # An editor that opens while the supervisor restarts a service finds the stack incomplete.
        supervising = supervisor.holder()
        os.kill(supervising, signal.SIGSTOP)
        try:
            home.lock("api").end_holder(patience=5)
            with editor():
                wait_for(lambda: not home.running_file.exists(), timeout=60)
                os.kill(supervising, signal.SIGCONT)
                wait_for(stack.info, timeout=120)
        finally:
            with suppress(ProcessLookupError):
                os.kill(supervising, signal.SIGCONT)
        time.sleep(2)
        assert stack.info()
