"""Which imports come from outside the project.

An import that leads to no file may still be the project's own: a bundler's alias, or generated
code. So it counts only if a manifest declares the package, or nothing in the project has its name.
"""

import re
import sys
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from itertools import chain

from groundwell.engine.blueprint.manifests import Manifests
from groundwell.engine.blueprint.paths import without_suffix
from groundwell.engine.store.project_map import Module
from groundwell.text.languages import language_named

PYTHON_LIBRARY = sys.stdlib_module_names | {"__main__"}
# For each import style: how its manifest's file name ends, and the separator in module names.
_MANIFESTS = {
    "script": ("package.json", "/"),
    "go": ("go.mod", "/"),
    "rust": ("Cargo.toml", "::"),
    "namespace": (".csproj", "."),
}
_STANDARD_LIBRARIES = {
    "python": rf"({'|'.join(PYTHON_LIBRARY)})\b",
    "script": "node:",
    "go": r"[^./]+(/|$)",
    "rust": r"(std|core|alloc)\b",
    "namespace": r"(javax?|kotlin|System)\.",
}
# Matches a Java package's reversed domain and product: `org.example.shop` in
# `org.example.shop.cart.Cart`.
_JAVA_PRODUCT = re.compile(r"(?:com|org|net|io|dev|co|cn|de|me)(?:\.[a-z]\w*){1,2}|\w*")


class ThirdParty:
    def __init__(
        self,
        languages: Mapping[str, str | None],
        modules: Iterable[Module],
        manifests: Manifests,
        root_package: str | None,
    ) -> None:
        self._languages, self._manifests = languages, manifests
        self._own_packages = {package.name for package in manifests.packages} | {root_package}
        self._own_products = {_product(name) for module in modules for name in module.namespaces}
        self._owner = cache(_owner)

    def is_outside(self, path: str, module: str) -> bool:
        return self._is_standard(path, module) or bool(self.package_of(path, module))

    def package_of(self, path: str, module: str) -> str:
        """The third-party package that an unresolved import belongs to, or "" if unknown."""
        language = language_named(self._languages[path])
        if self._is_standard(path, module):
            return ""
        if language.imports == "namespace" and language.name != "csharp":
            product = _product(module)
            return "" if product in self._own_products else ".".join(product.split(".")[:2])
        if language.imports in _MANIFESTS:
            suffix, separator = _MANIFESTS[language.imports]
            declared = tuple(each.requires for each in self._manifests.around(path, suffix))
            name = self._owner(module, declared, separator)
            return "" if name in self._own_packages else name
        name = re.split("[./]", module)[0]
        return "" if language.imports == "path" or name in self._own_names else name

    def _is_standard(self, path: str, module: str) -> bool:
        pattern = _STANDARD_LIBRARIES.get(language_named(self._languages[path]).imports)
        return bool(pattern and re.match(pattern, module))

    @cached_property
    def _own_names(self) -> set[str | None]:
        parts = {part for path in self._languages for part in without_suffix(path).split("/")}
        return self._own_packages | parts


def _product(namespace: str) -> str:
    return "".join(_JAVA_PRODUCT.findall(namespace.lstrip("\\"))[:1])


def _owner(module: str, declared: tuple[frozenset[str], ...], separator: str) -> str:
    """The declared package that a module is part of. Rust writes `a_b` for the crate `a-b`."""
    written = (module + separator).replace("-", "_")
    owners = (
        name for name in chain(*declared) if written.startswith(name.replace("-", "_") + separator)
    )
    return max(owners, key=len, default="")
