"""Chooses the built-in tools that a request's model is offered, and declares them."""

from collections.abc import Sequence
from typing import Any

from groundwell.api.agent import AgentRequest
from groundwell.api.conversation import ToolDeclaration
from groundwell.api.rows import Table
from groundwell.engine.tools.catalog import tools_for
from groundwell.engine.tools.rows import describe_tables
from groundwell.engine.tools.tool import Tool
from groundwell.engine.wording import within

_TABLES_BUDGET = 1000
# The tools that obey row filters. A filtered request gets only these, because the others read a
# whole scope or run a recipe's own SQL.
_TOOLS_THAT_FILTER = {
    *("search_codebase", "search_knowledge", "find_rows"),
    *("read_source", "file_summary", "index_status"),
}


def offered_tools(request: AgentRequest) -> dict[str, Tool[Any]]:
    tools = tools_for(request.collection)
    if request.row_filters or (request.collection == "code" and request.scope is None):
        return {name: tool for name, tool in tools.items() if name in _TOOLS_THAT_FILTER}
    return tools


def declare_tools(request: AgentRequest, tables: Sequence[Table]) -> list[ToolDeclaration]:
    """Declare the built-in tools to the model.

    The description of `find_rows` lists the tables and columns, so the model need not ask for them.
    """
    listing = within(describe_tables(tables, request.select or ()), _TABLES_BUDGET)
    return [
        ToolDeclaration(
            name=name,
            description=tool.description + (f" Tables:\n{listing}" if name == "find_rows" else ""),
            parameters=tool.schema,
        )
        for name, tool in offered_tools(request).items()
    ]
