"""What a file's code registers: HTTP routes, pages, procedures, server actions and commands."""

from groundwell.text.chunking.code.outline import Outline
from groundwell.text.chunking.code.rails.routes import routes_of
from groundwell.text.chunking.code.rails.schema import schema_changes_of
from groundwell.text.chunking.code.routes.actions import actions_in
from groundwell.text.chunking.code.routes.calls import Call, call_at
from groundwell.text.chunking.code.routes.commands import command_of
from groundwell.text.chunking.code.routes.pages import page_of
from groundwell.text.chunking.code.routes.procedures import procedure_of
from groundwell.text.chunking.code.routes.routers import Routers
from groundwell.text.chunking.code.routes.servers import mount_of, route_of
from groundwell.text.chunking.code.syntax import Syntax


class RouteReader:
    """Visits a file's nodes in order, and adds the routes that they register to its outline."""

    def __init__(self, outline: Outline, *, is_ruby: bool) -> None:
        self._is_ruby = is_ruby
        self._outline = outline
        self._routers = Routers()

    def visit(self, node: Syntax) -> None:
        if node.type in ("program", "statement_block"):
            self._outline.routes += actions_in(node)
        elif page := page_of(node, self._outline.imports):
            self._outline.routes.append(page)
        elif call := call_at(node):
            (self._read_ruby if self._is_ruby else self._read)(call)

    def _read(self, call: Call) -> None:
        if mount := mount_of(call, self._routers):
            self._outline.mounts.append(mount)
        elif route := route_of(call, self._routers) or procedure_of(call) or command_of(call):
            self._outline.routes.append(route)
        self._routers.note(call)

    def _read_ruby(self, call: Call) -> None:
        self._outline.routes += routes_of(call)
        self._outline.schema_changes += schema_changes_of(call)
