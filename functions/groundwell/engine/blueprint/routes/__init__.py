"""A project's routes. Frameworks declare them by calls, by annotations, or by file names."""

from collections.abc import Iterator

from groundwell.engine.blueprint.project import Project
from groundwell.engine.blueprint.routes.annotations import AnnotatedRoutes
from groundwell.engine.blueprint.routes.calls import CalledRoutes
from groundwell.engine.blueprint.routes.files import file_route
from groundwell.engine.store.project_map import Module
from groundwell.text.chunking.route_paths import UNKNOWN_PREFIX


class Routes:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._called = CalledRoutes(project)
        self._annotated = AnnotatedRoutes(project)

    def of(self, module: Module) -> Iterator[tuple[str, str]]:
        """The file or folder to list each route under, and its text: `GET /carts -> show`."""
        if found := file_route(module, self._project):
            yield found
        for method, path, handler in (*self._called.of(module), *self._annotated.of(module)):
            if path == UNKNOWN_PREFIX:
                continue
            route = f"{method.removeprefix('ANY')} {path}".strip()
            yield module.path, f"{route} -> {handler}" if handler else route
