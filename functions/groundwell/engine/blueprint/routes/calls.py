"""Routes that calls register, with the prefixes under which their routers are mounted."""

import re
from collections.abc import Iterator

from groundwell.engine.blueprint.paths import folder_of, join, name_of, without_suffix
from groundwell.engine.blueprint.project import Project
from groundwell.engine.store.lookups import CalledRoute, Import
from groundwell.engine.store.project_map import Module, Mount
from groundwell.text.chunking.pieces import ACTION, COMMAND, PROCEDURES
from groundwell.text.chunking.route_paths import UNKNOWN_PREFIX, join_route

# The names of an application's main file. A router there that nothing mounts has no prefix.
_MAIN_FILES = ("main", "server", "app", "Program", "web")
_DJANGO_PROJECT = ("wsgi.py", "asgi.py", "settings.py")
_DEEPEST_MOUNT = 10
_WRAPPED = re.compile(r"[\w.]+\([\w.]+\)")

_Router = tuple[str, str]
"""A file, and a router's name in it."""


class CalledRoutes:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._mounted: dict[_Router, tuple[str, Mount]] = {}
        for module in project.modules.values():
            for mount in module.mounts:
                if router := self._target(module, mount):
                    self._mounted.setdefault(router, (module.path, mount))

    def of(self, module: Module) -> Iterator[tuple[str, str, str]]:
        """The method, full path and handler of each route that the module registers."""
        for route in module.routes:
            if route.method not in (COMMAND, ACTION, *PROCEDURES):
                yield route.method, self._full_path(module.path, route), _handler(route.handler)

    def _full_path(self, file: str, route: CalledRoute) -> str:
        router, path, base = route.router, route.path, route.base
        for _ in range(_DEEPEST_MOUNT):
            if (file, router) not in self._mounted:
                break
            file, mount = self._mounted[file, router]
            path = join_route(mount.path, path.removeprefix(base) if mount.replaces_base else path)
            router, base = mount.router, ""
        if path.startswith(UNKNOWN_PREFIX):
            return path
        prefix = UNKNOWN_PREFIX if router and not self._is_main(file) else ""
        return f"{prefix}/{path.lstrip('/')}"

    def _is_main(self, path: str) -> bool:
        if name_of(path) == "urls.py":
            beside = (join(folder_of(path), name) for name in _DJANGO_PROJECT)
            return any(file in self._project.files for file in beside)
        is_imported = self._project.graph.user_count(path) > 0
        return without_suffix(name_of(path)) in _MAIN_FILES and not is_imported

    def _target(self, module: Module, mount: Mount) -> _Router | None:
        first, *members = re.split(r"\.|::", mount.target)
        if mount.is_module:
            imported: Import | None = Import(module=mount.target, names=[])
        elif first in _routers(module):
            return module.path, first
        else:
            imported = _import_of(module, first)
        links = self._project.resolver.resolve(module.path, imported) if imported else []
        wanted = {*members, *(name for link in links for name in link.names)}
        found = [
            (link.path, router)
            for link in links
            if link.path in self._project.modules
            for router in _routers(self._project.modules[link.path])
        ]
        if len(found) > 1:
            found = [each for each in found if each[1] in {*wanted, "urlpatterns"}]
        return found[0] if len(found) == 1 else None


def _routers(module: Module) -> set[str]:
    return {*(r.router for r in module.routes), *(m.router for m in module.mounts)} - {""}


def _import_of(module: Module, local_name: str) -> Import | None:
    """The import that brings in a name, narrowed to that name."""
    for imported in module.imports:
        name = imported.aliases.get(local_name, local_name)
        if local_name in imported.aliases or name in imported.names:
            return Import(module=imported.module, names=[name] if name else [])
    return None


def _handler(written: str) -> str:
    """Shorten a handler expression to its name.

    A wrapped one, such as `auth(show)`, is kept whole, since either name may be the real handler.
    """
    if _WRAPPED.fullmatch(written) or written.startswith(".") or "#" in written:
        return written
    if "(" in written:
        return written.partition("(")[0].removesuffix(".as_view").removeprefix("new ")
    return "".join(re.findall(r"\w+", written.removesuffix(".ServeHTTP"))[-1:])
