"""What a file's code registers: HTTP routes, pages, tRPC procedures and commands."""

from groundwell.text.chunking.code.outline import Outline
from groundwell.text.chunking.code.routes.calls import call_at
from groundwell.text.chunking.code.routes.commands import command_of
from groundwell.text.chunking.code.routes.pages import page_of
from groundwell.text.chunking.code.routes.procedures import procedure_of
from groundwell.text.chunking.code.routes.routers import Routers
from groundwell.text.chunking.code.routes.servers import mount_of, route_of
from groundwell.text.chunking.code.syntax import Syntax


class RouteReader:
    """Is shown a file's nodes in order, and adds what they register to its outline."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._routers = Routers()

    def visit(self, node: Syntax) -> None:
        outline = self._outline
        route = page_of(node, outline.imports)
        if route is None and (call := call_at(node)):
            if mount := mount_of(call, self._routers):
                outline.mounts.append(mount)
            else:
                route = route_of(call, self._routers) or procedure_of(call) or command_of(call)
            self._routers.note(call)
        if route:
            outline.routes.append(route)
