"""Decisions that a start makes, tested without starting anything."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from groundwell.errors import UnavailableError
from groundwell.local import binaries
from groundwell.local.home import Choices
from groundwell.local.models import named_models, set_models
from groundwell.local.ports import free_port, free_ports
from groundwell.local.supervisor import trim_log
from groundwell.settings import Settings

GEMINI = "gemini:gemini-embedding-2@768"


def models_in(database):
    return database.column(
        """select m.spec from groundwell.collections c
           left join groundwell.models m on m.id = c.model_id order by c.name"""
    )


def test_a_collections_own_setting_wins():
    settings = Settings(embedding_model="none", code_model="gemini")
    assert named_models(settings) == {"code": GEMINI, "knowledge": "none"}
    assert named_models(Settings()) == {}


def test_a_missing_model_is_reported_and_set_at_a_later_start(database, tmp_path):
    local = f"local:{tmp_path}@384"
    choices, events = Choices(awaited_models={"code": local, "knowledge": local}), []
    set_models(database.url, {}, choices, events.append)
    assert models_in(database) == [None, None]
    assert "keywords" in events[-1].message
    assert events[-1].warning

    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).touch()
    database.execute("select groundwell.set_model('code', %s)", [GEMINI])
    set_models(database.url, {}, choices, events.append)
    assert models_in(database) == [GEMINI, local]
    assert choices.awaited_models == {}


def test_a_setting_that_was_followed_before_does_not_undo_a_switch(database):
    choices, switched = Choices(), "openai:text-embedding-3-small@1536"
    set_models(database.url, {"code": GEMINI}, choices, print)
    database.execute("select groundwell.set_model('code', %s)", [switched])
    set_models(database.url, {"code": GEMINI}, choices, print)
    assert models_in(database) == [switched, None]
    set_models(database.url, {"code": "none"}, choices, print)
    assert models_in(database) == [None, None]


def test_a_setting_that_starts_a_switch_says_so(api, openai):
    api.configure(**openai.settings)
    api.set_model(openai.spec)
    api.database.execute(
        """insert into projects (name) values ('shop');
        insert into project_files (project_id, path, content) select id, 'a', 'b' from projects"""
    )
    api.wait_until_idle()
    events = []
    set_models(api.database.url, {"code": GEMINI, "knowledge": GEMINI}, Choices(), events.append)

    [told] = events
    assert told.warning
    assert told.message.startswith(f"{openai.spec} serves code until {GEMINI}")


def test_a_port_is_kept_unless_it_is_taken():
    free = free_port()
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        taken = squatter.getsockname()[1]
        ports = free_ports({"kept": free, "moved": taken})
    assert ports["kept"] == free
    assert ports["moved"] not in (free, taken)


def test_a_log_stays_bounded_while_it_is_written(tmp_path):
    log = tmp_path / "api.log"
    with log.open("ab", buffering=0) as writer:
        for text in (b"first " * 5, b"second " * 5, b"third"):
            writer.write(text)
            trim_log(log, limit=20)
    assert log.read_bytes() == b"third"
    assert (tmp_path / "api.log.1").read_bytes() == b"second " * 5


def test_postgres_is_installed_once_and_afresh_after_a_failure(tmp_path, monkeypatch):
    found_leftovers = []

    def install(prefix, *_):
        found_leftovers.append(prefix.exists())
        prefix.mkdir()
        if len(found_leftovers) == 1:
            raise UnavailableError("The network is down.")

    monkeypatch.setattr(binaries, "_install", install)
    with pytest.raises(UnavailableError):
        binaries.ensure_postgres(cache=tmp_path)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: binaries.ensure_postgres(cache=tmp_path), range(4)))) == 1
    assert found_leftovers == [False, False]
