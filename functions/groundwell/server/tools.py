"""The tool table as an MCP server. A subclass decides as whom, and on which rows, a tool runs."""

from abc import ABC, abstractmethod
from importlib import metadata
from typing import Any

import anyio.to_thread
import mcp_types
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from groundwell.api.base import Collection
from groundwell.engine.tools.tool import Tool
from groundwell.errors import GroundwellError

_READ_ONLY = mcp_types.ToolAnnotations(
    read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)


class ToolServer(MCPServer[None], ABC):
    """Lists and calls the table's tools, which bring their own schemas and validation."""

    def __init__(self, table: dict[str, Tool[Any]], instructions: str | None) -> None:
        version = metadata.version("groundwell")
        super().__init__("groundwell", instructions=instructions, version=version, log_level=None)
        self._table = table

    @abstractmethod
    def _collections(self) -> set[Collection]:
        """Those that have something to read. It is called on a worker thread."""

    @abstractmethod
    def _schema(self, tool: Tool[Any], collections: set[Collection]) -> dict[str, Any]:
        """The tool's own arguments, and any that choose its scope in these collections."""

    @abstractmethod
    def _run(self, tool: Tool[Any], arguments: dict[str, Any]) -> str:
        """The tool's reply. It is called on a worker thread."""

    async def list_tools(self) -> list[mcp_types.Tool]:
        """A listed tool costs tokens in each of a model's turns. The rest can still be called."""
        collections = await anyio.to_thread.run_sync(self._collections)
        return [
            mcp_types.Tool(
                name=name,
                title=tool.name.replace("_", " ").capitalize(),
                description=tool.description,
                input_schema=self._schema(tool, collections),
                annotations=_READ_ONLY,
            )
            for name, tool in self._table.items()
            if collections.intersection(tool.collections)
        ]

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: object = None
    ) -> mcp_types.CallToolResult:
        if name not in self._table:
            raise ToolError(f"There is no such tool. The tools are {', '.join(self._table)}.")
        try:
            text = await anyio.to_thread.run_sync(
                self._run, self._table[name], dict(arguments), abandon_on_cancel=True
            )
        except GroundwellError as error:
            raise ToolError(str(error)) from None
        return mcp_types.CallToolResult(content=[mcp_types.TextContent(type="text", text=text)])
