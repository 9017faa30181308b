"""Answers `/tables` and `/rows`, with the caller's rights."""

from groundwell.api.rows import PageReply, PageRequest, TablesReply, TablesRequest
from groundwell.engine.caller import Caller
from groundwell.engine.search.freshness import wait_for_writes
from groundwell.engine.store.columns import list_tables, match_rows


def tables(caller: Caller, request: TablesRequest) -> TablesReply:
    return TablesReply(tables=list_tables(caller.rpc, request, request.select or []))


def page_of_rows(caller: Caller, request: PageRequest) -> PageReply:
    wait_for_writes(caller, request, vectors=False)
    return match_rows(caller.rpc, request)
