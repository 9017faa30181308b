"""What is known about each definition, in each language."""

from pathlib import Path

import pytest

from benchmarks.entities import measure
from groundwell.text import chunking
from groundwell.text.chunking.code import chunk_code
from tests.support.code_samples import SAMPLES

COMPONENT = """\
<template><p>function fake() {}</p></template>
<!-- <script>function dead() {}</script> -->
<script src="./other" />
<script setup lang="ts" generic="T extends Array<string>">
import Row from './Row.vue'
function total(rate: number) {}
</script>
"""
SCHEMA = """\
-- Carts and their prices.

-- A shopper's cart.
create table if not exists public."Carts" (
  id uuid primary key, -- The key; unique.
  price numeric(10, 2) default 0,
  note text default 'a; b',
  unique (id, price)
);
CREATE TYPE size AS ENUM ('small', 'large');

create or replace function total(p_id uuid) returns numeric language plpgsql as $fn$
begin
  create table scratch (a int); return (select add_tax(price) from "Carts");
end $fn$;
create function half(a int) returns int begin atomic
  select case when a > 0 then a / 2 end;
  select 1;
end;
begin;
create view open_carts as select 1;
commit;
"""
FILES = SAMPLES | {"Cart.vue": COMPONENT, "Cart.svelte": COMPONENT, "schema.sql": SCHEMA}

# Each definition as `kind name line`.
DEFINITIONS = {
    "shop/cart.py": """class Cart 10, method Cart.total 21, function Cart.total.rounded 22,
        function _clear 28""",
    "src/cart.js": """class Cart 9, method Cart.onChange 11, method Cart.total 12,
        function Cart.total.rounded 13, method Cart.#hide 15, function clear 17, function View 18,
        method store.reset 19, method store.load 19, function each 20, function save 21,
        method Cart.size 22""",
    "src/cart.ts": """interface Item 7, method Item.weigh 10, type Totals 12, enum Size 13,
        class Cart 15, method Cart.total 18, method Cart.clear 19, function Tax.apply 21,
        function load 22, function save 23""",
    "src/Row.tsx": "function Row 1, function default 2",
    "shop/cart.go": """struct Cart 10, interface Pricer 14, method Pricer.Total 14, type ID 15,
        method Cart.Total 18, function clear 20""",
    "src/cart.rs": """struct Cart 8, enum Size 9, trait Priced 10, method Priced.price 10,
        method Cart.price 13, function inner.clear 15, macro cart 16, type Id 17""",
    "shop/Cart.java": """class Cart 8, constructor Cart.Cart 10, method Cart.total 12,
        enum Cart.Size 13, interface Priced 15, method Priced.price 15, record Item 16""",
    "src/cart.c": """macro TWICE 3, struct cart 6, struct item 7, enum size 8, type pricer 9,
        function clear 10, function total 14""",
    "src/cart.cpp": """class shop.Cart 5, method shop.Cart.Cart 7, method shop.Cart.~Cart 8,
        method shop.Cart.total 9, method shop.Cart.operator== 10, method shop.Cart.total 14,
        type shop.Id 15""",
    "Shop/Cart.cs": """class Cart 6, constructor Cart.Cart 9, method Cart.Total 11,
        interface IPriced 13, method IPriced.Price 13, record Item 14, enum Size 15""",
    "lib/cart.rb": """module Shop 3, class Shop.Cart 5, method Shop.Cart.total 8,
        method Shop.Cart.build 11, class Shop.Tax.Rate 13, function clear 15""",
    "src/Cart.php": """class Cart 9, method Cart.total 11, method Cart.hide 12, interface Priced 14,
        trait Sized 15, enum Size 16, function clear 17""",
    "shop/Cart.kt": """class Cart 7, method Cart.total 10, method Cart.build 12,
        interface Priced 15, method Priced.price 16, object Registry 18, enum Size 19,
        function clear 20, type Id 21""",
    "Shop/Cart.swift": """class Cart 5, constructor Cart.init 7, method Cart.total 8,
        struct Item 10, enum Size 11, protocol Priced 12, method Priced.price 12,
        method Cart.clear 13, function save 14, type Id 15""",
    "bin/cart.sh": "function total 8, function clear-cart 9",
    "Cart.vue": "function total 6",
    "Cart.svelte": "function total 6",
    "schema.sql": """table public.Carts 4, type size 10, function total 12, function half 16,
        view open_carts 21""",
}
# Each import as `module name name`.
IMPORTS = {
    "shop/cart.py": "os.path, json, . tax, ..money Money round_up, shop.items *",
    "src/cart.js": "./tax.js tax round, money *, ./item Item, node:path join",
    "src/cart.ts": "../money Money, fs fs",
    "shop/cart.go": "fmt, example.com/shop/money",
    "src/cart.rs": "crate::money Money round, std fmt, self::tax",
    "shop/Cart.java": "java.util.List, shop.Tax *",
    "src/cart.c": "stdio.h, money.h",
    "Shop/Cart.cs": "System.Linq, Shop.Money",
    "lib/cart.rb": "json, ./money",
    "src/Cart.php": "Shop\\Money Money, Shop Tax Item, boot.php",
    "shop/Cart.kt": "shop.money.Money, shop.tax *",
    "Shop/Cart.swift": "Foundation",
    "bin/cart.sh": "./money.sh, $HOME/tax.sh",
    "Cart.vue": "./Row.vue Row",
}


def entities(path, text=None):
    document = chunk_code(path, text or FILES[path])
    assert document.note is None
    return document.entities


def entity(path, name, text=None):
    return next(found for found in entities(path, text)[1:] if found.name == name)


def items(listing):
    return [item.strip() for item in listing.split(",")]


@pytest.mark.parametrize("path", FILES)
def test_every_definition_is_found_with_its_kind_and_line(path):
    module, *found = entities(path)
    prefix = f"{module.qualified_name}."
    assert [
        f"{e.details['kind']} {e.qualified_name.removeprefix(prefix)} {e.line_number}"
        for e in found
    ] == items(DEFINITIONS[path])


@pytest.mark.parametrize("path", IMPORTS)
def test_imports_are_listed_as_written(path):
    imports = entities(path)[0].details["imports"]
    assert [" ".join([i["module"], *i["names"]]) for i in imports] == items(IMPORTS[path])


@pytest.mark.parametrize(
    ("path", "source", "aliases"),
    [
        ("a.py", "import x.y as z, w\nfrom x import a as b, c", {"z": "", "b": "a"}),
        ("a.ts", "import d, { a as b, c } from 'x'", {"d": "default", "b": "a"}),
        ("a.js", "import * as z from 'x'\nconst y = require('y')", {"z": "", "y": ""}),
        ("a.go", 'package a\nimport (\n z "x/y"\n "w"\n)', {"z": ""}),
        ("a.rs", "use x::{a as b, c};", {"b": "a"}),
        ("a.cs", "using Z = X.Y;\nusing W;", {"Z": ""}),
        ("a.kt", "import x.Y as Z", {"Z": ""}),
    ],
)
def test_an_import_keeps_its_local_names(path, source, aliases):
    imports = chunk_code(path, source).entities[0].details["imports"]
    assert {k: v for each in imports for k, v in each.get("aliases", {}).items()} == aliases


def test_a_rust_method_names_the_trait_that_it_implements():
    source = "impl A { fn new() {} }\nimpl fmt::From<u8> for A { fn from() { fn inner() {} } }"
    traits = [entity.details.get("trait") for entity in chunk_code("a.rs", source).entities[1:]]
    assert traits == [None, "From", None]


def test_entities_agree_with_pythons_parser_on_this_package():
    figures = measure(Path(chunking.__file__).parent)
    assert figures["definitions"] == figures["rightEndLineToo"] > 100
    assert figures["invented"] == 0


def test_a_python_module_class_and_method_in_full():
    module, cart, total, rounded, clear = entities("shop/cart.py")
    assert (module.entity_type, module.name, module.end_line) == ("module", "cart", 30)
    assert module.docstring == "Carts and their prices."
    assert module.details["variables"] == {"MAX_ITEMS": 7, "urlpatterns": 30}
    assert cart.docstring == "A shopper's cart.\n\nIt holds items."
    assert cart.keywords == ("cart", "shopper")
    assert (total.entity_type, total.qualified_name) == ("method", "shop.cart.Cart.total")
    assert total.signature == "async def total(self, rate: float = 0) -> Money"
    assert total.end_line == 24
    assert total.details == {
        "kind": "method",
        "parent": "Cart",
        "firstLine": 18,
        "decorators": ['@app.get("/total")'],
        "exported": True,
    }
    assert total.references == ("app", "get", "rate", "float", "Money", "rounded", "tax", "apply")
    assert rounded.references == ("up",)
    assert (clear.docstring, clear.details["exported"]) == ("Empties a cart.", False)


@pytest.mark.parametrize(
    ("path", "decorators", "bases", "first_field"),
    [
        ("shop/cart.py", ["@dataclass(frozen=True)"], ["Base"], "owner: str"),
        ("src/cart.js", None, ["Base"], "items = []"),
        ("shop/cart.go", None, None, "Base"),
        ("src/cart.rs", ["#[derive(Debug, Clone)]"], None, "pub owner: String"),
        ("src/cart.cpp", None, ["Base<T>", "Sized"], "std::string owner"),
        ("Shop/Cart.cs", ['[Table("carts")]'], ["Base", "IPriced"], "private int size"),
        (
            "src/Cart.php",
            ["#[Entity(table: 'carts')]"],
            ["Base", "Priced"],
            "private string $owner",
        ),
        ("shop/Cart.kt", ['@Table(name = "carts")'], ["Base()", "Priced"], "val owner: String"),
        ("Shop/Cart.swift", ["@MainActor"], ["Base", "Priced"], 'var owner: String = ""'),
        (
            "shop/Cart.java",
            ["@Entity", '@Table(name = "carts")'],
            ["Base<Item>", "Priced", "Sized"],
            "private List<Item> items",
        ),
    ],
)
def test_a_type_has_its_comment_decorators_bases_and_fields(path, decorators, bases, first_field):
    cart = entity(path, "Cart")
    assert (cart.entity_type, cart.details["exported"]) == ("class", True)
    assert cart.docstring.partition("\n")[0].endswith("shopper's cart.")
    assert (cart.details.get("decorators"), cart.details.get("bases")) == (decorators, bases)
    assert cart.details["fields"][0] == first_field


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("src/cart.js", "each"),
        ("src/cart.js", "#hide"),
        ("shop/cart.go", "clear"),
        ("src/cart.rs", "Size"),
        ("src/cart.c", "total"),
        ("src/Cart.php", "hide"),
        ("Shop/Cart.swift", "save"),
    ],
)
def test_a_private_definition_is_not_exported(path, name):
    assert entity(path, name).details["exported"] is False


@pytest.mark.parametrize("export", ["export { f }", "export default f", "module.exports = { f }"])
def test_a_later_export_counts(export):
    assert entity("a.js", "f", f"function f() {{}}\n{export}").details["exported"]


def test_typescript_interfaces_and_method_decorators():
    assert entity("src/cart.ts", "Item").details["fields"] == ["sku: string", "count?: number"]
    total = entity("src/cart.ts", "total")
    assert (total.details["decorators"], total.details["firstLine"]) == (["@Get(':id')"], 17)


@pytest.mark.parametrize(
    "text",
    [
        "interface A {\n  (a: B): C\n\n  /** Or. */\n  <T>(a: T): C\n}",
        'declare const b: import("x").B<C, {}>\ntype A = typeof b',
        "export type * from './b'\ninterface A<in out T> {}",
    ],
)
def test_valid_typescript_that_the_grammar_rejects_is_read(text):
    assert entity("a.ts", "A", text).entity_type == "class"


def test_a_callback_does_not_make_its_result_a_function():
    assert entities("a.js", "const ids = items.map((item) => item.id)")[1:] == ()


def test_a_signature_leaves_comments_out():
    text = "def f(\n    a,  # The first.\n    b,\n):  # noqa\n    # Begin.\n    pass\n"
    assert entity("a.py", "f", text).signature == "def f(a, b)"


def test_a_header_file_may_be_cpp():
    assert entity("a.h", "run", "namespace a { class B { public: void run(); }; }").name == "run"


def test_a_licence_is_not_a_files_purpose():
    text = "// Copyright the authors.\n\n// Prices carts.\n\n// Adds.\nfunction add() {}\n"
    assert [found.docstring for found in entities("a.js", text)] == ["Prices carts.", "Adds."]


@pytest.mark.parametrize(
    ("path", "module"),
    [("a/b/__init__.py", "a.b"), ("src/ui/index.ts", "src.ui"), ("index.ts", "index")],
)
def test_an_index_file_stands_for_its_folder(path, module):
    assert entities(path, "x")[0].qualified_name == module


@pytest.mark.parametrize(
    ("path", "routes"),
    [
        (
            "shop/cart.py",
            [("GET", "/total", "total", 18), ("ANY", "carts/<int:id>/", "views.show", 30)],
        ),
        ("src/cart.js", [("GET", "/carts/:id", "showCart", 23)]),
        ("shop/cart.go", [("GET", "/carts", "listCarts", 20)]),
        ("lib/cart.rb", [("GET", "/carts", "carts#index", 16)]),
        ("src/Cart.php", [("GET", "/carts", "[CartController::class, 'index']", 18)]),
    ],
)
def test_routes_that_calls_register(path, routes):
    found = [tuple(each.values())[:4] for each in entities(path)[0].details["routes"]]
    assert found == routes


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        ("a.py", "sub.add_parser('db-init', help='x')\ncli.add_command(db.seed)", "db-init seed"),
        ("a.py", "app.command()(stack.up)\napp.command('down')(stop)", "up down"),
        ("a.js", "program.command('clone <url>').action(clone)", "clone"),
        ("a.py", "db.command('ping')\napp.command()(_each)\n@app.command('x')\ndef x(): ...", ""),
    ],
)
def test_commands_that_calls_register(path, text, names):
    found = entities(path, text)[0].details.get("routes", [])
    assert [(each["method"], each["path"]) for each in found] == [
        ("COMMAND", name) for name in names.split()
    ]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "a.js",
            "axios.post('/carts', body)\nshop.get('/carts', { params })\nmap.get('key', other)",
        ),
        ("a.ts", "const { get } = useApi()\nconst load = () => get(`/teams/${id}`, params)"),
        (
            "a.ts",
            "post('/teams', team)\nshop.post('/teams', team)\nawait server.post('/teams', team)",
        ),
        (
            "a.js",
            "$.get('/carts', function () {})\nconst r2 = shop.get('/carts', (reply) => reply)",
        ),
        ("a.go", 'package a\nfunc f() { reply, err := c.Post("/carts", body) }'),
        ("a.py", "reply = shop.post('/carts', body)\n@mock.patch('a.b')\ndef f(): path('a', b)"),
        ("a.tsx", "const menu = [{ path: '/carts', component: CartIcon }]"),
    ],
)
def test_a_request_or_a_link_is_not_a_route(path, text):
    assert "routes" not in entities(path, text)[0].details


@pytest.mark.parametrize(
    ("path", "text", "namespace"),
    [
        ("A.cs", "namespace Shop.Core;\nclass A {}", "Shop.Core"),
        ("A.cs", "namespace Shop { namespace Core { class A {} } }", "Shop.Core"),
        ("A.java", "package shop.core;\nclass A {}", "shop.core"),
        ("A.kt", "package shop.core\nclass A", "shop.core"),
        ("A.php", "<?php\nnamespace Shop\\Core;\nclass A {}", "Shop.Core"),
    ],
)
def test_a_type_knows_its_namespace(path, text, namespace):
    assert entity(path, "A", text).details["namespace"] == namespace


def test_a_prisma_model_is_a_definition():
    text = '/// A buyer.\nmodel User {\n  site String @default("a://b") // Home.\n  @@map("u")\n}\n'
    user = entity("schema.prisma", "User", text)
    assert (user.line_number, user.end_line, user.docstring) == (2, 5, "A buyer.")
    assert user.details["fields"] == ['site String @default("a://b")']


def test_sql_statements():
    module, carts, size, total, half, _ = entities("schema.sql")
    assert (module.docstring, carts.docstring) == ("Carts and their prices.", "A shopper's cart.")
    assert carts.details["fields"] == [
        "id uuid primary key",
        "price numeric(10, 2) default 0",
        "note text default 'a; b'",
    ]
    assert size.details["fields"] == ["'small'", "'large'"]
    assert total.signature == "create or replace function total(p_id uuid) returns numeric"
    assert {"Carts", "add_tax"} <= set(total.references)
    assert (carts.end_line, total.end_line, half.end_line) == (9, 15, 19)
