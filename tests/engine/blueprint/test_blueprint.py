import re

import pytest

from groundwell.engine.blueprint.project import arrange
from groundwell.engine.store.project_map import read_project_map
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.wording import first_prose
from groundwell.tokens import estimate_tokens
from tests.support.projects import OUTSIDER, Project

SHOP_BLUEPRINT = """# Blueprint
4 source files, 31 lines (python).

## Overview
Sells fictional things to nobody.

## Components
### shop/ (4 files, 31 lines)
A fictional shop.
- cart.py: A shopper's cart. Cart.{total, empty}
  - Cart: What a shopper means to buy.
- money.py: add_tax, add_tax_later
- orders.py: Order.total

## Data models
- shop/cart.py: Cart(owner, prices)

## Other files
- Tests: 1 file in tests/: test_money.py
- Documentation: 1 file: README.md
- Templates, styles and data: 1 file in shop/: receipt.html
- Skipped, as empty, minified or too large: 1 file"""
CART_BLUEPRINT = """# Blueprint of app/cart/
2 source files, 5 lines (python).

## Overview
Keeps each shopper's cart.
Imported from outside: redis.
Used by app/cartons.

## Components
### app/cart/ (2 files, 5 lines)
Uses app/money.
- lines.py: add_line
- web.py: show

## Entry points
- Routes in app/cart/web.py: GET /cart -> show

## Other files
- Documentation: 1 file in app/cart/: README.md"""
NOTES = """# Design

`shop/cart.py` holds `Cart`, whose `Cart.total()` calls `add_tax` and reads `SHOP_CURRENCY`.
`shop/basket.py` holds `Basket` and `Order.empty`; see shop/old/stock.py and [it](docs/gone.md).
Run `pytest` on `Node.js`, send `text/html` to `/api/carts`, and see https://example.com/a/b.py.

```
shop/
  money.py
  coupons.py
```
"""
SERVICE = {
    "pyproject.toml": '[project]\nname = "store"\n[project.scripts]\nstore = "store.cli:main"\n',
    "store/models.py": (
        "class Stamped(models.Model):\n    created = models.DateField()\n\n"
        "class Invoice(Stamped):\n    buyer = models.ForeignKey('Buyer')\n    cents = Field()\n"
    ),
    "store/web.py": (
        "import fastapi, json\n\n@app.get('/invoices')\ndef list_invoices(): ...\n\n"
        "@mock.patch('store.clock')\ndef frozen(): ...\n\n@mcp.tool()\ndef refund(): ...\n"
    ),
    "store/__main__.py": "import store.cli\nimport store.views.main\n",
    "store/views/main.py": "def show(): ...\n",
    "store/cli.py": "@app.command()\ndef export(): ...\napp.command()(jobs.prune)\n",
    "web/package.json": '{"dependencies": {"next": "15"}}',
    "web/app/(shop)/cart/[id]/route.ts": "export async function POST() {}\n",
    "web/parts/Main.tsx": "export function Main() {}\n",
    "web/server/api.js": "app.get('/health', health)\n",
    "java/Pets.java": (
        '@RequestMapping("/pets")\npublic class Pets {\n'
        '  @GetMapping("/{id}")\n  public Pet find() { return null; }\n}\n'
    ),
    "db/001.sql": (
        "create table buyers (id uuid, team_id uuid references teams (id));\n"
        "do $$ begin if true then\n  create table teams (id uuid); -- create table no;\n"
        "end if; end $$;\n"
        "create function public.top_buyers() returns int language sql as $$ select 1 $$;\n"
    ),
    "tests/test_web.py": "def test_listing(): ...\n",
    "vendor/six.py": "def with_metaclass(): ...\n",
    "store/api_pb2.py": "class Wire: ...\n",
}
IMPORTS = {
    "py/src/pkg/__init__.py": "from .core.engine import Engine\n",
    "py/src/pkg/core/engine.py": "import json\nfrom .. import units\nclass Engine: ...\n",
    "py/src/pkg/units.py": "METRE = 1\n",
    "py/src/pkg/json.py": "def dumps(): ...\n",
    "py/tools/run.py": "from pkg import Engine\n",
    "ts/tsconfig.json": '{ // Paths\n"compilerOptions": {"paths": {"#db": ["./data/db.ts"],},},}',
    "ts/data/db.ts": "export const db = open()\n",
    "ts/src/ui/index.ts": "export * from './button.js'\n",
    "ts/src/ui/button.tsx": "export function Button() {}\n",
    "ts/src/page.tsx": "import { Button } from '@/ui'\nimport { db } from '#db'\n",
    "ts/src/shared.ts": "import { kit } from '@acme/kit'\nimport fs from 'node:fs'\n",
    "kit/package.json": '{"name": "@acme/kit"}',
    "kit/src/index.ts": "export function kit() {}\n",
    "go/go.mod": "module example.com/app\n",
    "go/main.go": 'package main\nimport "example.com/app/db"\nfunc main() { db.Open(); help() }\n',
    "go/help.go": "package main\nfunc help() {}\n",
    "go/db/open.go": "package db\nfunc Open() {}\n",
    "go/db/close.go": "package db\nfunc Close() {}\n",
    "rs/src/lib.rs": "mod net;\n",
    "rs/src/net/mod.rs": "use crate::clock::Clock;\n",
    "rs/src/clock.rs": "pub struct Clock {}\n",
    "jv/com/acme/App.java": (
        "package com.acme;\nimport com.acme.util.Strings;\nclass App { Helper h; }\n"
    ),
    "jv/com/acme/Helper.java": "package com.acme;\nclass Helper {}\n",
    "jv/com/acme/util/Strings.java": "package com.acme.util;\npublic class Strings {}\n",
    "c/src/main.c": '#include "list.h"\n#include <stdio.h>\n',
    "c/include/list.h": "int size(void);\n",
    "rb/app.rb": "require_relative 'lib/mailer'\n",
    "rb/lib/mailer.rb": "class Mailer\nend\n",
    "php/src/Home.php": "<?php\nuse App\\Models\\User;\n",
    "php/src/Models/User.php": "<?php\nnamespace App\\Models;\nclass User {}\n",
}
PACKAGES = [f"area_{letter}" for letter in "abcdefghijklmn"]


def large_files():
    files = {"big/core.py": '"""What all areas build on."""\n\nclass Core: ...\n'}
    for package in PACKAGES:
        files[f"big/{package}/__init__.py"] = f'"""The {package} of a fictional system."""\n'
        for number in range(8):
            files[f"big/{package}/part{number}.py"] = (
                f'"""Part {number}, with words enough to fill a budget."""\n'
                f"from big.core import Core\n\nclass Widget{number}(Core): ...\n"
            )
    return files


@pytest.fixture(scope="module")
def large(shared_api):
    return Project(shared_api, large_files())


def graph_of(project):
    rpc = Rpc.as_service(project.api.settings)
    return arrange(read_project_map(rpc, project.id)).graph


def test_it_explains_a_small_project(shop):
    reply = shop.ask("architecture")
    assert reply["omitted"] == {}
    assert reply["text"] == SHOP_BLUEPRINT


def test_asides_and_repeats_do_not_pass_for_purposes(shared_api):
    banner = "// Part of a fictional suite.\n\nexport function go() {}\n"
    twins = "/** Matches. */\nexport function isA() {}\n/** Matches. */\nexport function isB() {}\n"
    files = dict.fromkeys(("a.ts", "b.ts", "c.ts"), banner) | {
        "d.ts": "// TODO: split this file.\n\n" + twins,
        "e.ts": "// // Sends the mail.\n\nexport function send() {}\n",
    }
    text = Project(shared_api, files).ask("architecture")["text"]
    assert "- e.ts: Sends the mail. send" in text
    assert "- d.ts: isA (Matches), isB" in text
    assert not re.search("TODO|suite|isB: ", text)


def test_it_lists_data_models_and_entry_points(shared_api):
    text = Project(shared_api, SERVICE).ask("architecture")["text"]
    for expected in (
        "Invoice(buyer -> Buyer, cents) extends Stamped",
        "table buyers(id, team_id -> teams)",
        "table teams(id)",
        "Programs: store/__main__.py\n",
        "store runs store.cli:main",
        "Commands in store/cli.py: export; prune",
        "Routes in store/web.py: GET /invoices -> list_invoices\n",
        "POST /cart/[id]",
        "GET /health -> health",
        "GET /pets/{id} -> find",
        "Tools in store/web.py: refund",
        "SQL functions in db/: top_buyers",
        "Imported from outside: fastapi.",
        "Tests: 1 file in tests/",
        "Vendored: 1 file in vendor/",
        "Generated: 1 file in store/",
    ):
        assert expected in text
    assert not re.search("test_listing|with_metaclass|Wire|table no", text)


def test_imports_are_resolved_to_the_files_that_define_their_names(shared_api):
    graph = graph_of(Project(shared_api, IMPORTS))
    assert {path: uses for path, uses in graph.uses.items() if uses} == {
        "py/src/pkg/__init__.py": {"py/src/pkg/core/engine.py"},
        "py/src/pkg/core/engine.py": {"py/src/pkg/units.py"},
        "py/tools/run.py": {"py/src/pkg/core/engine.py"},
        "ts/src/ui/index.ts": {"ts/src/ui/button.tsx"},
        "ts/src/page.tsx": {"ts/src/ui/button.tsx", "ts/data/db.ts"},
        "ts/src/shared.ts": {"kit/src/index.ts"},
        "go/main.go": {"go/db/open.go", "go/help.go"},
        "rs/src/lib.rs": {"rs/src/net/mod.rs"},
        "rs/src/net/mod.rs": {"rs/src/clock.rs"},
        "jv/com/acme/App.java": {"jv/com/acme/util/Strings.java", "jv/com/acme/Helper.java"},
        "c/src/main.c": {"c/include/list.h"},
        "rb/app.rb": {"rb/lib/mailer.rb"},
        "php/src/Home.php": {"php/src/Models/User.php"},
    }


def test_a_package_that_is_indexed_from_inside_resolves_its_own_name(shared_api):
    files = {"__init__.py": "", "a.py": "from mine.db.b import f\n", "db/b.py": "def f(): ...\n"}
    project = Project(shared_api, files)
    assert graph_of(project).uses["a.py"] == {"db/b.py"}
    assert "The root is the package mine." in project.ask("architecture")["text"]


@pytest.mark.parametrize("budget", [100, 101, 399, 400, 1000, 1500])
def test_a_budget_holds_and_what_it_leaves_out_is_counted(large, budget):
    reply = large.ask("architecture", budget=budget)
    assert reply["tokens"] == estimate_tokens(reply["text"]) <= budget
    assert reply["text"].splitlines()[-1].startswith("Left out: ")
    # Each `__init__.py` is the heading of its package, and has no line of its own.
    listed = len(re.findall(r"^- \S+\.py", reply["text"], re.MULTILINE))
    assert listed + reply["omitted"]["files"] == len(large_files()) - len(PACKAGES)
    assert len(reply["components"]) + reply["omitted"].get("components", 0) == len(PACKAGES) + 1
    if budget >= 400:
        assert all(package in reply["text"] for package in PACKAGES)
        assert "- core.py: What all areas build on. Core" in reply["text"]
        assert reply["tokens"] > 0.9 * budget


def test_one_folder_is_described_with_what_it_uses_and_what_uses_it(shared_api):
    files = {
        "README.md": "The whole of a fictional shop.\n",
        "app/cart/README.md": "Keeps each shopper's cart.\n",
        "app/cart/lines.py": (
            "import redis\nfrom app.money.tax import add_tax\ndef add_line(): ...\n"
        ),
        "app/cart/web.py": "@app.get('/cart')\ndef show(): ...\n",
        "app/cartons/box.py": (
            "import numpy\nfrom app.cart.lines import add_line\ndef pack(): ...\n"
        ),
        "app/money/tax.py": "@app.get('/tax')\ndef add_tax(): ...\n",
    }
    project = Project(shared_api, files)
    reply = project.ask("architecture", path="./app/cart/")
    assert reply["text"] == CART_BLUEPRINT
    assert reply["components"] == ["app/cart"]
    assert project.ask("architecture", path=".") == project.ask("architecture")


def test_a_folder_that_is_not_there_is_refused_with_a_near_one(large):
    assert "big/area_a" in large.refusal("architecture", 404, path="area_a")["hint"]
    assert "is a file" in large.refusal("architecture", 400, path="big/core.py")["message"]
    assert "big" not in large.refusal("architecture", 404, user=OUTSIDER, path="big")["hint"]


def test_the_text_depends_on_the_files_alone(shared_api):
    files = SERVICE | IMPORTS
    forwards, backwards = (
        Project(shared_api, dict(f)) for f in (files.items(), reversed(files.items()))
    )
    for budget in (600, 8000):
        assert forwards.ask("architecture", budget=budget) == backwards.ask(
            "architecture", budget=budget
        )


def test_hand_written_notes_come_first_and_what_is_gone_is_flagged(shared_api, shop_files):
    files = {"ARCHITECTURE.md": NOTES, "shop/env.py": "currency = environ['SHOP_CURRENCY']\n"}
    reply = Project(shared_api, shop_files | files).ask("architecture")
    assert reply["outdated"] == [
        "shop/basket.py",
        "Basket",
        "Order.empty",
        "shop/old/stock.py",
        "docs/gone.md",
        "coupons.py",
    ]
    assert "`shop/basket.py` [not found] holds `Basket` [not found] and" in reply["text"]
    assert NOTES in reply["text"].replace(" [not found]", "").partition("## Overview")[0]


def test_long_notes_leave_room_for_the_rest_and_no_fence_open(shared_api, shop_files):
    notes = "Words about the design.\n\n```\n" + "a line of a diagram\n" * 3000 + "```\n"
    reply = Project(shared_api, shop_files | {"ARCHITECTURE.md": notes}).ask("architecture")
    assert reply["tokens"] <= 8000
    assert "- cart.py" in reply["text"]
    assert reply["text"].count("```") % 2 == 0
    shown = reply["text"].count("a line of a diagram")
    assert reply["omitted"] == {"hand-written lines": 3001 - shown}


def test_odd_files_do_not_break_it(shared_api):
    files = {
        "package.json": '{"name": 3, "bin": [',
        "tsconfig.json": '{"compilerOptions": {"paths": {"a": 1}}}',
        "pyproject.toml": "project = 1",
        "/lead.ts": "import x from '../../..'\nimport y from ''\nexport * from './lead'\n",
        "a\\b.py": "from ..... import c\n",
        "new\n## Fake heading.py": "X = 1\n",
        "game.lua": "print(1)\n",
        "": "#!/usr/bin/env python\ndef unnamed(): ...\n",
    }
    text = Project(shared_api, files).ask("architecture")["text"]
    assert "5 source files" in text
    assert "\n## Fake" not in text


@pytest.mark.parametrize(
    "readme",
    [
        "# Tool\n\n[![CI](b.svg)](https://a)\n\nIt **sorts** [mail](https://a) quickly.\n",
        '<h1 align="center">\nThe mail sorter</h1>\n<p><img src="a"></p>\n\nIt sorts mail quickly.',
        "====\nTool\n====\n\n.. image:: https://a/badge.svg\n\nIt sorts mail\r\nquickly.\n\nMore.",
        "# Tool\n\n> [!NOTE]\n>\n> Version 2 has been released!\n\nIt sorts mail quickly.\n",
        "---\ntitle: The sorting tool\n---\n[Documentation](a)\n\n> It sorts mail quickly.",
    ],
)
def test_a_readmes_opening_is_its_first_real_paragraph(readme):
    assert first_prose(readme, 100) == "It sorts mail quickly."
