from types import SimpleNamespace

from groundwell.cli.mirror import waiting
from groundwell.engine.caller import Caller
from groundwell.engine.dispatch import InProcess
from groundwell.engine.store.rpc import Rpc
from tests.support.memos import Memos
from tests.support.workers import claim, new_worker, result_of


def test_a_document_that_takes_long_to_index_is_no_stall(api, monkeypatch):
    monkeypatch.setattr(waiting, "_STALL_SECONDS", 0)
    api.stop_functions()
    Memos(api).add("A lighthouse.")
    queue, seen = new_worker(api), []
    (job,) = claim(queue)

    def finish_at_the_fourth_look(status):
        seen.append(status)
        if len(seen) == 4:
            monkeypatch.undo()
            queue.commit(result_of(job, api))

    backend = InProcess(Caller(rpc=Rpc.as_service(api.settings), settings=api.settings))
    scope = SimpleNamespace(key={"contractId": "1"})
    assert waiting.wait_until_indexed(backend, scope, finish_at_the_fourth_look).indexed == 1
