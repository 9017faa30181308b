"""The third-party packages that a project imports.

An import that leads to no file may still be the project's own: a bundler's alias, or a local type.
So it counts only if a manifest declares the package, or nothing in the project has its name.
"""

from collections import Counter
from functools import cache
from itertools import chain

from groundwell.engine.blueprint.imports import PYTHON_LIBRARY
from groundwell.engine.blueprint.paths import without_suffix
from groundwell.engine.blueprint.project import Project
from groundwell.text.languages import language_named

# By import style: the end of the manifest's name, and what separates the parts of a module.
_MANIFESTS = {
    "script": ("package.json", "/"),
    "go": ("go.mod", "/"),
    "rust": ("Cargo.toml", "::"),
    "namespace": (".csproj", "."),
}


def third_party_packages(project: Project) -> Counter[str]:
    """How many files import each."""
    own = {part for path in project.files for part in without_suffix(path).split("/")}
    own |= {project.resolver.root_package or "", "", ".", ".."}
    own_packages = {package.name for package in project.manifests.packages}
    counts: Counter[str] = Counter()
    owner = cache(_owner)
    for path in project.code:
        style = language_named(project.files[path].language).imports
        modules = project.graph.unresolved[path]
        if style in _MANIFESTS:
            suffix, separator = _MANIFESTS[style]
            declared = tuple(each.requires for each in project.manifests.around(path, suffix))
            counts.update({owner(m, declared, separator) for m in modules} - own_packages - {""})
        elif style == "python":
            counts.update({module.partition(".")[0] for module in modules} - own - PYTHON_LIBRARY)
        elif style in ("ruby", "swift"):
            counts.update({module.partition("/")[0] for module in modules} - own)
    return counts


def _owner(module: str, declared: tuple[frozenset[str], ...], separator: str) -> str:
    """The declared package that a module is part of. Rust writes `a_b` for the crate `a-b`."""
    written = (module + separator).replace("-", "_")
    owners = (
        name for name in chain(*declared) if written.startswith(name.replace("-", "_") + separator)
    )
    return max(owners, key=len, default="")
