"""A dependency needs a resolved import or a shared package. The projects are fictional."""

import pytest

from groundwell.engine.blueprint.drawing import draw
from groundwell.engine.blueprint.project import arrange
from groundwell.engine.store.project_map import read_project_map
from groundwell.engine.store.rpc import Rpc
from tests.support.projects import Project

FILES = {
    # `List` is the standard library's in Core, whatever Admin defines.
    "cs/Core/Order.cs": "namespace Shop.Core;\npublic class Order { List<int> Lines; Tax tax; }",
    "cs/Core/Tax.cs": "namespace Shop.Core;\npublic class Tax {}",
    "cs/Admin/List.cs": "using Shop.Core;\nnamespace Shop.Admin;\npublic class List { Order o; }",
    "cs/Admin/Menu.cs": "using Shop.Core;\nnamespace Shop.Admin;\npublic class Menu {}",
    # Both projects use one namespace, but only Web references the other.
    "net/Model/Model.csproj": "<Project />",
    "net/Model/Loaf.cs": "namespace Bakery;\npublic class Loaf { public int Page { get; } }",
    "net/Model/Oven.cs": "namespace Bakery.Ovens;\npublic class Oven {}",
    "net/Web/Web.csproj": (
        '<ProjectReference Include="..\\Model\\Model.csproj" />'
        '<PackageReference Include="MediatR" />'
    ),
    "net/Web/Usings.cs": "global using Bakery.Ovens;\nglobal using MediatR.Pipeline;",
    "net/Web/Page.cs": "namespace Bakery;\npublic class Page { Loaf loaf; Oven oven; }",
    "jv/a/App.java": (
        "package a;\nimport java.util.List;\nimport b.*;\nclass App { List l; Tool t; }"
    ),
    "jv/b/List.java": "package b;\npublic class List {}",
    "jv/b/Tool.kt": "package b\nclass Tool",
    "rb/lib/shop/json.rb": "class Parcel\nend\n",
    "rb/lib/shop/mail.rb": "require 'json'\nParcel.new\n",
    "c/main.c": "#include <time.h>\nint main(void) { return now(); }\n",
    "c/compat/time.h": "int now(void);\n",
    "rs/Cargo.toml": '[package]\nname = "oven"\n[dependencies]\nserde-json = "1"\n',
    "rs/src/lib.rs": (
        "mod heat;\nuse serde_json::Value;\npub enum Token { A }\npub fn bake() { use Token::*; }\n"
    ),
    "rs/src/heat.rs": "pub fn warm() {}\nmod tests { use super::*; fn t() { bake() } }\n",
    "ts/package.json": '{"dependencies": {"zod": "4"}}',
    "ts/form.ts": "import { z } from 'zod/v4'\nimport { Row } from '@parts/row'\n",
    "go/go.mod": "module example.com/shop\nrequire (\n\tgo.example.org/log v1.0.0\n)\n",
    "go/store/store.go": 'package store\nimport "go.example.org/log/core"\ntype Store struct{}\n',
    "go/store/user.go": (
        'package store\nimport "errors"\nfunc (s *Store) CreateUser() error { return nil }\n'
    ),
    "game/level.lua": "print(1)\n",
}


@pytest.fixture(scope="module")
def project_map(shared_api):
    return read_project_map(Rpc.as_service(shared_api.settings), Project(shared_api, FILES).id)


def test_a_bare_name_is_no_dependency(project_map):
    assert {path: uses for path, uses in arrange(project_map).graph.uses.items() if uses} == {
        "cs/Core/Order.cs": {"cs/Core/Tax.cs"},
        "cs/Admin/List.cs": {"cs/Core/Order.cs"},
        "net/Web/Page.cs": {"net/Model/Loaf.cs", "net/Model/Oven.cs"},
        "jv/a/App.java": {"jv/b/Tool.kt"},
        "rs/src/lib.rs": {"rs/src/heat.rs"},
        "go/store/user.go": {"go/store/store.go"},
    }


def test_a_local_name_or_an_alias_is_no_third_party_package(project_map):
    packages = arrange(project_map).importers
    assert set(packages) == {"MediatR", "serde-json", "zod", "go.example.org/log"}


def test_a_component_names_what_it_uses_and_no_file_that_only_repeats_its_name(project_map):
    assert draw(project_map, 8000, "cs").text.partition("## Components\n")[2] == (
        "### cs/Admin/ (2 files, 6 lines)\nUses Core.\n### cs/Core/ (2 files, 4 lines)"
    )


def test_a_method_is_shown_under_its_type(project_map):
    assert "- user.go: Store.CreateUser\n" in draw(project_map, 8000, "go").text


def test_languages_that_are_not_parsed_are_named(project_map):
    assert "Not parsed, so their definitions and imports are missing: lua (1 file)." in (
        draw(project_map, 8000).text
    )
