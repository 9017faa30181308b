"""Every interface offers the fields of the request models."""

import pytest

from groundwell.api import options
from groundwell.api.code import WhyRequest
from groundwell.api.filters import Filters
from groundwell.api.search import SearchRequest
from groundwell.client import build_request
from groundwell.engine.tools.search import CodeSearchArguments, KnowledgeSearchArguments
from groundwell.errors import InvalidRequestError


@pytest.mark.parametrize(
    ("keywords", "model", "positional"),
    [
        (options.SearchOptions, SearchRequest, {"query"}),
        (options.WhyOptions, WhyRequest, {"query", "path"}),
    ],
)
def test_the_client_declares_every_field(keywords, model, positional):
    assert keywords.__optional_keys__ == model.model_fields.keys() - positional


def test_each_filter_is_offered_by_a_search_tool():
    offered = CodeSearchArguments.model_fields | KnowledgeSearchArguments.model_fields
    assert offered.keys() - {"query", "budget", "full"} == Filters.model_fields.keys()


@pytest.mark.parametrize(
    ("fields", "collection", "scope", "filters"),
    [
        ({}, "knowledge", None, {}),
        ({"projectId": 7, "entityType": "class"}, "code", "7", {"entity_type": "class"}),
        ({"contractId": "a", "where": {"x": None}}, "knowledge", "a", {"where": {"x": None}}),
        ({"scopes": [1, "b"], "collection": "code"}, "code", None, {"scopes": ["1", "b"]}),
    ],
)
def test_a_request_becomes_the_arguments_of_the_rpc(fields, collection, scope, filters):
    request = build_request(SearchRequest, {"query": "q", **fields})
    assert (request.collection, request.scope, request.filters) == (collection, scope, filters)


@pytest.mark.parametrize(
    "fields",
    [
        {"projectId": 1, "contractId": 1},
        {"contractId": 1, "scopes": "all"},
        {"contractId": 1, "collection": "code"},
        {"projectId": 1, "collection": "knowledge"},
        {"scopes": []},
        {"sources": []},
        {"where": {"name": "\0"}},
    ],
)
def test_a_contradictory_or_empty_choice_of_rows_is_refused(fields):
    with pytest.raises(InvalidRequestError):
        build_request(SearchRequest, {"query": "q", **fields})
