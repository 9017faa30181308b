"""Finds routes that are declared by file paths, as in Next.js, Nuxt, Astro and SvelteKit."""

import re

from groundwell.engine.blueprint.paths import below, folder_of, join
from groundwell.engine.blueprint.project import Project
from groundwell.engine.store.project_map import Module

# The paths of route files, by framework. A pattern applies only if package.json requires that
# framework, since other apps also have a `src/pages/`.
_PATTERNS = {
    "next": re.compile(
        r"((?:src/)?app)((?:/.+)?)/(?:page|route)\.[jt]sx?|((?:src/)?pages)(/(?!_).+)(?<!\.d)\.[jt]sx?"
    ),
    "nuxt": re.compile(r"((?:app/|src/)?pages)(/.+)\.vue"),
    "astro": re.compile(r"(src/pages)(/.+)\.(?:astro|[jt]s)"),
    "@sveltejs/kit": re.compile(r"(src/routes)((?:/.+)?)/\+(?:page\.svelte|server\.[jt]s)"),
}
_MIDDLEWARE = {
    "next": r"(src/)?(middleware|proxy)\.[jt]s",
    "nuxt": r"server/middleware/[^/]+\.[jt]s",
    "astro": r"src/middleware(/index)?\.[jt]s",
    "@sveltejs/kit": r"src/hooks\.server\.[jt]s",
}
# Matches the parts of a file path that are not in the URL: `(group)`, `@slot` and `index`.
_SILENT = re.compile(r"/\([^/]*\)(?=/|$)|/@[^/]*|/index$")
# Matches paths that have no URL of their own: `_private` folders and intercepting routes.
_NOT_SERVED = re.compile(r"/_|/\(\.")
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


def file_route(module: Module, project: Project) -> tuple[str, str] | None:
    """If the file is a route, the framework's folder and the route's text, such as `GET /a`."""
    for package in project.manifests.around(module.path, "package.json")[:1]:
        root = folder_of(package.path)
        for framework in sorted(package.requires & _PATTERNS.keys()):
            if match := _PATTERNS[framework].fullmatch(below(root, module.path)):
                folder, path = (group for group in match.groups() if group is not None)
                if _NOT_SERVED.search(path):
                    return None
                route = f"{'|'.join(_methods(module))} {_SILENT.sub('', path) or '/'}"
                return f"{join(root, folder)}/", route.strip()
    return None


def is_middleware(path: str, project: Project) -> bool:
    """Whether a framework runs the file before each request."""
    return any(
        re.fullmatch(_MIDDLEWARE[framework], below(folder_of(package.path), path))
        for package in project.manifests.around(path, "package.json")[:1]
        for framework in package.requires & _MIDDLEWARE.keys()
    )


def _methods(module: Module) -> list[str]:
    names = {*module.variables, *(each.name for each in module.definitions if each.is_outer)}
    return [method for method in _METHODS if method in names]
