"""The tools. The agent and the MCP server both offer this table."""

from typing import Any

from groundwell.api.base import Collection
from groundwell.engine.tools import context, lookups, rows, search, source
from groundwell.engine.tools.tool import Tool

TOOLS: tuple[Tool[Any], ...] = (
    Tool(
        "search_codebase",
        ("code",),
        search.CodeSearchArguments,
        search.search_code,
        "Find code by meaning, by words or by name. Use it first when you do not know which file"
        " to read. Returns the best lines of the best match, then one line for each other match.",
    ),
    Tool(
        "get_architecture",
        ("code",),
        lookups.ArchitectureArguments,
        lookups.get_architecture,
        "Get the blueprint of the project or of one folder: components, dependencies, data models"
        " and routes. Use it to get your bearings; a budget of 1500 gives an overview.",
    ),
    Tool(
        "file_summary",
        ("code",),
        lookups.FileSummaryArguments,
        lookups.file_summary,
        "Outline one file: its definitions, signatures and line numbers. Use it before reading a"
        " long file, to choose the lines.",
    ),
    Tool(
        "read_source",
        ("code", "knowledge"),
        source.SourceArguments,
        source.read_source,
        "Read a file or document, a range of its lines or one definition, with line numbers. Use"
        " it to see around a search result, and before quoting or editing.",
    ),
    Tool(
        "grep_code",
        ("code",),
        lookups.GrepArguments,
        lookups.grep_code,
        "Find every line that holds a text or matches a regular expression. Use it for exact"
        " strings, such as a message, a setting or a URL.",
    ),
    Tool(
        "list_files",
        ("code",),
        lookups.FilesArguments,
        lookups.list_files,
        "List the files in a folder, or those that match a glob.",
    ),
    Tool(
        "find_references",
        ("code",),
        lookups.ReferencesArguments,
        lookups.find_references,
        "List where a name is defined and used: resolved calls first, then matches by name only."
        " Use it to find callers, or before a rename.",
    ),
    Tool(
        "trace_calls",
        ("code",),
        lookups.CallsArguments,
        lookups.trace_calls,
        "Follow a definition's callers or callees to a depth, marking tests and implementations."
        " Use it to see what a change affects, or what implements an interface.",
    ),
    Tool(
        "search_knowledge",
        ("knowledge",),
        search.KnowledgeSearchArguments,
        search.search_knowledge,
        "Find passages in documents, notes and meeting transcripts. Use it for what was said,"
        " decided or written. Returns numbered passages with sources and dates, best first.",
    ),
    Tool(
        "find_rows",
        ("knowledge",),
        rows.RowsArguments,
        rows.find_rows,
        "Filter, sort, count and sum the rows of a table. Use it for how many, how much, the latest"
        " or the largest: a search finds only some rows. Returns the count, totals and numbered"
        " rows.",
    ),
    Tool(
        "assemble_context",
        ("knowledge",),
        context.ContextArguments,
        context.assemble_context,
        "Gather the records and passages that a recipe names for one kind of deliverable. Use it"
        " before drafting one, or for figures that are kept in tables.",
    ),
    Tool(
        "index_status",
        ("code", "knowledge"),
        lookups.NoArguments,
        lookups.index_status,
        "Show what is indexed, and each pending, skipped or failed document with its reason. Use"
        " it when something that should exist is not found.",
    ),
)


def tools_for(collection: Collection) -> dict[str, Tool[Any]]:
    return {tool.name: tool for tool in TOOLS if collection in tool.collections}
