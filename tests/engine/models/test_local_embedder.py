import math
import socket
import subprocess
import sys
import threading

import pytest
from huggingface_hub import try_to_load_from_cache

from groundwell.engine.models import local
from groundwell.engine.models.embedder import ProviderMisconfiguredError, ProviderUnavailableError
from groundwell.engine.models.providers import DEFAULT_LOCAL_MODEL
from groundwell.engine.models.registry import embedder_for
from groundwell.engine.models.spec import ModelSpec
from groundwell.settings import Settings


@pytest.fixture(scope="module")
def model():
    local.ensure_downloaded("local")
    return embedder_for("local", Settings())


@pytest.fixture
def folder(model):
    return try_to_load_from_cache(DEFAULT_LOCAL_MODEL, "tokenizer.json").rpartition("/")[0]


def dot(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True))


def test_meaning_is_near_without_a_shared_word(model):
    query = model.embed_query("how do users sign in", "code")
    near, far = model.embed_documents(["password login authentication", "banana bread recipe"])
    assert dot(query, near) > dot(query, far) + 0.3
    assert (len(query), math.hypot(*query)) == (384, pytest.approx(1))


def test_onnx_runtime_starts_without_telemetry(tmp_path):
    # With telemetry on, it stores a device id and a queue of events in the home folder.
    subprocess.run(
        [sys.executable, "-c", "import groundwell.engine.models.onnx_model"],
        env={"HOME": str(tmp_path)},
        check=True,
    )
    assert list(tmp_path.iterdir()) == []


def test_a_vector_does_not_depend_on_its_batch(model):
    together = model.embed_documents(["a long neighbour " * 20, "the fee", "\u200b", "\ud800"])
    assert together[1] == model.embed_documents(["the fee"])[0]


def test_text_beyond_the_window_still_counts(model):
    start = "The invoice is due at the end of the month. " * 26
    plain, longer = model.embed_documents([start, start + "Penguins swim under the ice. " * 30])
    query = model.embed_query("penguins", "knowledge")
    assert dot(query, longer) > dot(query, plain) + 0.2


def test_a_query_does_not_queue_behind_indexing(model):
    release = threading.Event()
    busy = [model._pool.submit(release.wait, 30) for _ in range(model.lease_size)]
    model.embed_query("the fee", "code")
    assert not any(job.done() for job in busy)
    release.set()


def test_a_cached_model_and_its_folder_work_without_the_network(model, folder, monkeypatch):
    attempts, resolve, this_thread = [], socket.getaddrinfo, threading.current_thread()

    def record(*address, **options):
        # Functions that other tests serve from this process may still be at work.
        if threading.current_thread() is not this_thread:
            return resolve(*address, **options)
        attempts.append(address)
        return []

    monkeypatch.setattr(socket, "getaddrinfo", record)
    for spec in ("local", f"local:{folder}@384"):
        fresh = local.LocalEmbedder(ModelSpec.parse(spec))
        assert fresh.embed_query("the fee", "code") == model.embed_query("the fee", "code")
    assert not attempts


def test_a_folder_without_a_working_model_says_what_is_wrong(tmp_path):
    embedder = embedder_for(f"local:{tmp_path}@384", Settings())
    with pytest.raises(ProviderMisconfiguredError, match=r"does not hold tokenizer\.json"):
        embedder.embed_query("the fee", "code")
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("damaged")
    with pytest.raises(ProviderMisconfiguredError, match="damaged"):
        embedder.embed_documents(["the fee"])


def test_a_failing_download_is_an_outage_and_no_query_waits_for_it(monkeypatch):
    release = threading.Event()

    def unreachable(*_, **__):
        release.wait(30)
        raise OSError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", unreachable)
    embedder = local.LocalEmbedder(ModelSpec.parse("local:example/absent@384"))
    with pytest.raises(ProviderUnavailableError, match="not been downloaded yet"):
        embedder.embed_query("the fee", "code")
    release.set()
    with pytest.raises(ProviderUnavailableError, match="could not be downloaded"):
        embedder.embed_documents(["the fee"])
