"""A project's routes. Frameworks declare them by calls, by annotations, or by file names."""

from collections import defaultdict

from groundwell.engine.blueprint.project import Project
from groundwell.engine.blueprint.routes.annotations import AnnotatedRoutes
from groundwell.engine.blueprint.routes.calls import CalledRoutes
from groundwell.engine.blueprint.routes.files import file_route
from groundwell.engine.store.project_map import Module
from groundwell.text.chunking.route_paths import UNKNOWN_PREFIX
from groundwell.text.labels import counted


class Routes:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._called = CalledRoutes(project)
        self._annotated = AnnotatedRoutes(project)
        self.found: dict[str, list[tuple[str, str]]] = defaultdict(list)
        """By file: the file or folder to list each route under, and its text: `GET /a -> show`."""
        self.not_understood: list[str] = []
        """The files that have a route whose path is not known, each with how many."""
        for module in project.code.values():
            self._read(module)

    def _read(self, module: Module) -> None:
        found, unknown = self.found[module.path], 0
        found += filter(None, [file_route(module, self._project)])
        for method, path, handler in (*self._called.of(module), *self._annotated.of(module)):
            if path == UNKNOWN_PREFIX:
                unknown += 1
                continue
            route = f"{method.removeprefix('ANY')} {path}".strip()
            found.append((module.path, f"{route} -> {handler}" if handler else route))
        if unknown:
            self.not_understood.append(f"{counted(unknown, 'declaration')} in {module.path}")
