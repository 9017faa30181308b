"""A project's map, arranged for the blueprint's sections to read."""

from dataclasses import dataclass

from groundwell.engine.blueprint.graph import Graph
from groundwell.engine.blueprint.imports import Resolver
from groundwell.engine.blueprint.manifests import Manifests, read_manifests
from groundwell.engine.blueprint.paths import folder_of, name_of, plain
from groundwell.engine.store.project_map import File, Module, ProjectMap
from groundwell.engine.wording import first_prose
from groundwell.text.languages import language_named


@dataclass(frozen=True)
class Project:
    files: dict[str, File]
    """Every file, by its plain path, in order."""
    code: dict[str, Module]
    """The source that gets a tour. A file that no grammar reads has an empty module."""
    graph: Graph
    resolver: Resolver
    manifests: Manifests
    readmes: dict[str, str]
    """By folder."""

    def introduction(self, folder: str, limit: int) -> str:
        """What a folder's README or manifest says that it is."""
        described = (p.description for p in self.manifests.packages if folder_of(p.path) == folder)
        return (
            first_prose(self.readmes.get(folder, ""), limit) or max(described, default="")[:limit]
        )


def arrange(project_map: ProjectMap) -> Project:
    renamed = (file._replace(path=plain(file.path)) for file in project_map.files)
    files = {file.path: file for file in sorted(renamed, key=lambda file: file.path)}
    parsed = {
        plain(m.path): m.model_copy(update={"path": plain(m.path)}) for m in project_map.modules
    }
    code = {
        path: parsed.get(path) or Module(path=path)
        for path, file in files.items()
        if (file.state, file.role) == ("indexed", "source")
        if language_named(file.language).content == "code"
    }
    texts = {plain(path): text for path, text in project_map.texts.items()}
    manifests = read_manifests(texts)
    languages = {path: file.language for path, file in files.items()}
    # In reverse, so that README.md wins over README.rst.
    readmes = {
        folder_of(path): texts[path]
        for path in sorted(texts, reverse=True)
        if name_of(path).lower().startswith("readme")
    }
    resolver = Resolver(languages, code.values(), manifests)
    graph = Graph(files, code, resolver)
    return Project(files, code, graph, resolver, manifests, readmes)
