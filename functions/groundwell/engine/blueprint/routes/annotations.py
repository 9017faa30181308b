"""Routes that annotations declare: ASP.NET, Spring, JAX-RS, NestJS, Symfony, Rocket and Actix."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from groundwell.engine.blueprint.project import Project
from groundwell.engine.store.project_map import Definition, Module
from groundwell.text.chunking.route_paths import UNKNOWN_PREFIX, join_route

# One annotation's name and arguments. It leaves out the brackets, because C# allows several
# annotations in one pair: [HttpGet, Route("x")].
_ANNOTATION = re.compile(r"""(?:[\w.]+(?:\.|::))?(\w+)(?:\(((?:"[^"]*"|'[^']*'|[^()"'])*+)\)?)?""")
_PATH = re.compile(r"""(?:^|\b(?:value|path|template)\s*[=:])[\s{\[@]*(["'])(.*?)\1(\s*\+)?""")
_ONLY_OPTIONS = re.compile(r"(?!.*\b(value|path)\s*[=:])(\{? ?\w+\s*[=:].*)?")
_VERB = re.compile(r"(?:Http)?(get|post|put|patch|delete|head|options)(?:Mapping)?", re.IGNORECASE)
_LISTED_METHOD = re.compile(r"\b(GET|POST|PUT|PATCH|DELETE)\b")
_PATH_MARKS = ("Route", "RequestMapping", "Path", "Controller", "RoutePrefix")
_TWO_WORDS = re.compile(r"[a-z][A-Z]")
_DEEPEST_BASE = 10


class _Marks(NamedTuple):
    methods: list[str]
    path: str | None
    """None if no annotation has to do with routes."""


class AnnotatedRoutes:
    def __init__(self, project: Project) -> None:
        self._project = project
        everything = (d for module in project.modules.values() for d in module.definitions)
        self._classes = {d.name: d for d in everything if d.kind == "class"}
        # With one of these, ASP.NET may serve `MyAccount` as `my-account`.
        self._respells = any(
            "IOutboundParameterTransformer" in each.bases for each in self._classes.values()
        )

    def of(self, module: Module) -> Iterator[tuple[str, str, str]]:
        """The method, path and handler of each."""
        language = self._project.files[module.path].language
        types = {d.name: d for d in module.definitions if d.kind in ("class", "interface")}
        for definition in module.definitions:
            # Python is skipped: the chunker already extracts its route decorators, as calls.
            if definition.kind not in ("function", "method") or language == "python":
                continue
            marks = _marks(definition)
            owner = types.get(definition.parent.rpartition(".")[2])
            # Retrofit, Feign and Refit describe a client's requests with the same annotations.
            if marks.path is None or (owner and owner.kind == "interface"):
                continue
            if language == "csharp":
                path = self._aspnet_path(owner, definition, marks.path)
            elif language == "rust":
                # A scope or a mount elsewhere gives the prefix.
                path = join_route(UNKNOWN_PREFIX, marks.path) if marks.path else None
            else:
                path = join_route((owner and self._prefix(owner)) or "", marks.path)
            if path is not None:
                path = path if path.startswith(UNKNOWN_PREFIX) else f"/{path.lstrip('~/')}"
                yield "|".join(marks.methods), path, definition.name

    def _prefix(self, owner: Definition) -> str | None:
        """A class's own, or else the one that it inherits."""
        for _ in range(_DEEPEST_BASE):
            prefix = _marks(owner).path
            base = self._classes.get("".join(owner.bases[:1]).partition("<")[0])
            if prefix is not None or base is None:
                return prefix
            owner = base
        return None

    def _aspnet_path(self, owner: Definition | None, action: Definition, path: str) -> str | None:
        """None if conventional routing decides it, which no annotation shows."""
        prefix = owner and self._prefix(owner)
        if owner is None or not (prefix or path):
            return None
        if not path.startswith(("/", "~/")):
            path = join_route(prefix or "", path)
        tokens = {"[controller]": owner.name.removesuffix("Controller")}
        # `ActionName` overrides the name, and a setting decides whether `Async` is part of it.
        if not (action.name.endswith("Async") or "ActionName" in "".join(action.decorators)):
            tokens["[action]"] = action.name
        for token, name in tokens.items():
            if not (self._respells and _TWO_WORDS.search(name)):
                path = path.replace(token, name)
        return path


def _marks(definition: Definition) -> _Marks:
    methods: list[str] = []
    paths: list[str] = []
    for name, arguments in _ANNOTATION.findall(" ".join(definition.decorators)):
        if verb := _VERB.fullmatch(name):
            methods.append(verb[1].upper())
        elif name in _PATH_MARKS:
            methods += _LISTED_METHOD.findall(arguments)
        else:
            continue
        if (path := _PATH.search(arguments)) and not path[3]:
            paths.append(path[2])
        else:
            paths.append("" if _ONLY_OPTIONS.fullmatch(arguments) else UNKNOWN_PREFIX)
    if not paths:
        return _Marks([], None)
    return _Marks(list(dict.fromkeys(methods)), next(filter(None, paths), ""))
