"""A project's map, arranged for the blueprint's sections to read."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from groundwell.engine.blueprint.graph import Graph
from groundwell.engine.blueprint.imports import Resolver
from groundwell.engine.blueprint.manifests import Manifests, read_manifests
from groundwell.engine.blueprint.paths import folder_of, is_below, name_of, plain
from groundwell.engine.blueprint.schema import SqlObject, present_objects
from groundwell.engine.store.project_map import File, Module, ProjectMap
from groundwell.engine.wording import first_prose
from groundwell.text.languages import language_named


@dataclass(frozen=True)
class Project:
    folder: str
    """The folder to describe; empty for the whole project."""
    files: dict[str, File]
    """Every file of the project, keyed and sorted by its normalised path."""
    modules: dict[str, Module]
    """Every source file of the project. A file that could not be parsed has an empty module."""
    code: dict[str, Module]
    """The source files inside `folder`."""
    unparsed: list[str]
    """The paths in `code` whose definitions and imports are not known."""
    sql_objects: list[SqlObject]
    graph: Graph
    resolver: Resolver
    manifests: Manifests
    readmes: dict[str, str]
    """The opening of each README, by folder."""

    @cached_property
    def importers(self) -> dict[str, set[str]]:
        """For each third-party package, the files in the folder that import it."""
        found = defaultdict(set)
        for path in self.code:
            for module in self.graph.unresolved[path]:
                if package := self.resolver.third_party.package_of(path, module):
                    found[package].add(path)
        return dict(found)

    def introduction(self, folder: str, limit: int) -> str:
        """The description of a folder, from its README or its manifest."""
        described = (p.description for p in self.manifests.packages if folder_of(p.path) == folder)
        return (
            first_prose(self.readmes.get(folder, ""), limit) or max(described, default="")[:limit]
        )


def arrange(project_map: ProjectMap, folder: str = "") -> Project:
    renamed = (file._replace(path=plain(file.path)) for file in project_map.files)
    files = {file.path: file for file in sorted(renamed, key=lambda file: file.path)}
    parsed = {
        plain(m.path): m.model_copy(update={"path": plain(m.path)}) for m in project_map.modules
    }
    modules = {
        path: parsed.get(path) or Module(path=path)
        for path, file in files.items()
        if (file.state, file.role) == ("indexed", "source")
        if language_named(file.language).content == "code"
    }
    texts = {plain(path): text for path, text in project_map.texts.items()}
    manifests = read_manifests(texts)
    languages = {path: file.language for path, file in files.items()}
    # Go through the paths in reverse, so that README.md overwrites README.rst.
    readmes = {
        folder_of(path): texts[path]
        for path in sorted(texts, reverse=True)
        if name_of(path).lower().startswith("readme")
    }
    resolver = Resolver(languages, modules.values(), manifests)
    code = {path: module for path, module in modules.items() if is_below(folder, path)}
    return Project(
        folder=folder,
        files=files,
        modules=modules,
        code=code,
        unparsed=[path for path in code if path not in parsed],
        sql_objects=present_objects(files, modules),
        graph=Graph(files, modules, resolver),
        resolver=resolver,
        manifests=manifests,
        readmes=readmes,
    )
