"""A worker's steps, for tests that take them one at a time."""

from groundwell.engine.indexing import content, parts
from groundwell.engine.store.document_queue import DocumentQueue
from groundwell.engine.store.rpc import Rpc


def new_worker(api):
    return DocumentQueue(Rpc.as_service(api.settings), "knowledge")


def claim(queue):
    return queue.claim(10**6).documents


def result_of(job, api):
    chunker = content.RowChunker(Rpc.as_service(api.settings), "knowledge", api.settings)
    return list(parts.parts_of(job, chunker.chunk(job.row)))
