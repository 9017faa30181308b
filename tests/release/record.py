"""Records this checkout as the release: `scripts/dev python -m tests.release.record`."""

import ast
import importlib
import inspect
import re

from tests.release import interface, migrations
from tests.support.database import Databases, temporary_cluster

# The rest of schema `groundwell`, and the other `groundwell_*` RPCs, are internal.
_PUBLIC_SQL = re.compile(
    r"""sql\ (
      public\.(?!groundwell_)\w+: | public\.groundwell_list_scopes:
      | groundwell\.(watch|unwatch|set_model|retry|reconcile|set_worker_url|set_signing_secret
        |define_recipe|drop_recipe|define_agent|drop_agent|collection_status):
      | groundwell\.collections:\ has\ (name|max_workers|max_limit|max_query_characters)\b
    )""",
    re.VERBOSE,
)


def _imported_names():
    """What a public module only imports is not part of its interface."""
    for module in map(importlib.import_module, interface.PUBLIC_MODULES):
        for node in ast.walk(ast.parse(inspect.getsource(module))):
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                if (name := alias.asname or alias.name) not in getattr(module, "__all__", ()):
                    yield f"python {module.__name__}.{name}"
        for name, value in vars(module).items():
            if inspect.ismodule(value):
                yield f"python {module.__name__}.{name}"


def _public_python_facts():
    facts = list(interface.python_facts())
    imported = set(_imported_names())
    modules = "|".join(map(re.escape, sorted(interface.PUBLIC_MODULES, reverse=True)))
    top_level_name = re.compile(rf"python (groundwell\.http\.\w+|{modules})\.\w+")
    return [fact for fact in facts if top_level_name.match(fact)[0] not in imported]


def main():
    with temporary_cluster() as cluster, Databases(cluster).migrated() as database:
        facts = {
            *interface.command_facts(),
            *interface.setting_facts(),
            *interface.http_facts(interface.openapi_document()),
            *filter(_PUBLIC_SQL.match, interface.sql_facts(database)),
            *_public_python_facts(),
        }
    interface.RECORD.write_text("".join(f"{fact}\n" for fact in sorted(facts)))
    checksums = migrations.checksums(migrations.FOLDER)
    migrations.RECORD.write_text("".join(f"{name} {sum}\n" for name, sum in checksums.items()))


if __name__ == "__main__":
    main()
