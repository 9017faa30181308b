"""References and call traces.

In the samples, `yes` marks a resolved use, `maybe` one that matches by name only, and `no` a use of
another definition with the same name.
"""

import re

import pytest

from groundwell.engine.lookups.resolution import codebase
from groundwell.tokens import estimate_tokens
from tests.support.projects import Project

PYTHON = {
    "shop/__init__.py": "from .cart import Cart\n",
    "shop/cart.py": '''\
class Base:
    def clear(self): ...

class Cart(Base):
    def total(self):
        """The total, which is not a call of total()."""  # maybe
        self.clear()
        return tax(1)

    def show(self):
        return f"{self.total()} total"  # yes

def tax(cents):
    return tax(cents - 1)

def new_cart():
    return Cart()

class Order:
    def total(self): ...
''',
    "shop/gifts.py": """\
import shop.cart
import shop.cart as carts
from shop import Cart as Basket
from .cart import Order, new_cart, tax as levy

class Gift(Basket):
    def __init__(self, inner: "Basket | None"):
        self.inner = inner

    def total(self):
        super().total()  # yes
        self.total()  # no
        return self.inner.total()  # yes

def pay(anything, order: Order):
    cart = shop.cart.Cart()
    cart.total()  # yes
    carts.Cart().total()  # yes
    (new_cart()
        .total())  # yes
    order.total()  # no
    anything.total()  # maybe
    for cart in anything:
        cart.total()  # maybe
    total = levy(2)  # no
    return "".total()  # no
""",
    "tests/test_gifts.py": "from shop.gifts import pay\n\ndef test_pay():\n    pay(1, 2)\n",
}
GO = {
    "go.mod": "module example.com/shop\n",
    "store/store.go": "package store\n\ntype Store struct{}\n\n"
    "func Open() (*Store, error) { return nil, nil }\n\n"
    "type Saver interface {\n\tSave() error\n}\n",
    "store/user.go": "package store\n\nfunc (s *Store) Save() error { return nil }\n\n"
    "func (s *Store) Twice() {\n\ts.Save() // yes\n}\n",
    "main.go": """\
package main

import (
	"os"
	db "example.com/shop/store"
)

type handler struct {
	store *db.Store
}

func (h *handler) run(file *os.File, saver db.Saver) {
	h.store.Save() // yes
	if opened, err := db.Open(); err == nil {
		opened.Save() // yes
	}
	saver.Save() // yes
	file.Save() // maybe
	os.File.Save(file) // no
}
""",
}
TYPESCRIPT = {
    "web/cart.ts": "export default class Basket {\n  add() {}\n}\n"
    "export async function load(): Promise<Basket> {}\n",
    "web/index.ts": "export * from './cart'\n",
    "web/page.ts": """\
import Cart from './cart'
import * as all from './index'

class Page {
  constructor(private cart: Cart) {}
  async show(rows) {
    this.cart?.add() // yes
    const loaded = await all.load()
    const quote = /['"]/.test(`${loaded.add()}`) // yes
    new Set().add(1) // no
    rows[0].add() // maybe
  }
}
""",
}
RUST = {
    "src/lib.rs": """\
mod inner;
use inner::inner;
pub struct Batch;
impl Batch { pub fn new() -> Self { Batch } }
impl Drop for Batch { fn drop(&mut self) {} }
pub fn run<'a>(text: &'a str) {
    let _a = Batch::new(); // yes
    let _b: Vec<u8> = Vec::new(); // no
    let _c = std::fs::File::new(); // no
}
""",
    "src/inner.rs": "fn make() {\n    crate::Batch::new(); // yes\n}\npub fn inner() {}\n"
    "struct Part;\nimpl Part {\n    fn make() {}\n}\n",
}
CSHARP = {
    "Core/Order.cs": "namespace Shop.Core;\npublic interface IOrder {\n  void Ship();\n}\n"
    "public class Order : IOrder {\n  public Order() {}\n  public void Ship() {}\n"
    "  void Again() {\n    Ship(); // yes\n  }\n}\n",
    "Other/Order.cs": "namespace Shop.Other;\npublic class Order {\n  public void Ship() {}\n}\n",
    "Api/Guards.cs": "static class Guards {\n  static void Late(this IGuard guard) {}\n}\n",
    "Api/Desk.cs": """\
using Shop.Core;
namespace Shop.Api;
public class Desk {
  private readonly IOrder _order;
  public void Run(Shop.Other.Order other) {
    var made = new Order();
    made.Ship(); // yes
    _order.Ship(); // yes
    other.Ship(); // no
    Guard.Against.Late(made);
  }
}
""",
}
JAVA = {
    "j/a/Till.java": "package a;\npublic class Till {\n  public void ring() {}\n}\n",
    "j/b/Main.java": "package b;\nimport a.Till;\nimport x.Bell;\nclass Main {\n"
    "  void run(Till till, Bell bell) {\n    till.ring(); // yes\n    bell.ring(); // no\n  }\n}\n",
}
FILES = PYTHON | GO | TYPESCRIPT | RUST | CSHARP | JAVA

# Uses that a resolver could mistake for something else's.
DOUBTFUL_PYTHON = {
    "app/models.py": "class Account:\n    def close(self): ...\n\n"
    "class Door:\n    def close(self): ...\n",
    "app/views.py": """\
from typing import Annotated, Protocol
from flask import g
from .models import Account, Door

class Closable(Protocol):
    def close(self): ...  # no

def leave(either: Door | Account, wrapped: Annotated[Account, 1], any_one: Closable, door: Door):
    g.account.close()  # maybe
    either.close()  # maybe
    wrapped.close()  # maybe
    any_one.close()  # maybe
    door.close()  # no
    door.close(getattr(g, "close"))  # maybe
    chosen = Account()
    if g:
        chosen = Door()
    chosen.close()  # maybe
    close = Account().close  # yes
""",
    "app/page.html": "{{ account.close }} # maybe\n",
    "app/page.js": "account.close() // maybe\n",
}
DOUBTFUL_TYPESCRIPT = {
    "ui/package.json": '{"dependencies": {"lodash": "4"}}',
    "ui/text.ts": "export function trim(text) {}\n",
    "ui/alias.ts": "import { trim } from 'bundler-alias/text' // maybe\ntrim('') // maybe\n",
    "ui/library.ts": "import { trim } from 'lodash' // no\ntrim('') // no\n",
    "ui/late.ts": "async function load() {\n"
    "  const { trim } = await import('./text') // maybe\n}\n",
    "ui/block.ts": """\
import { trim } from './text' // yes
function show(rows) {
  for (const trim of rows) {} // maybe
  return trim('') // maybe
}
""",
}
DOUBTFUL_JAVA = {
    "k/Job.java": "package k;\nimport x.Task;\nclass Job implements Task {\n  int start() {}\n"
    "  void go(Task task) {\n    task.start(); // maybe\n    int start = start(); // yes\n"
    "    print(start); // no\n    start(); // maybe\n  }\n}\n",
}
DOUBTFUL_RUBY = {
    "lib/note.rb": """\
class Note
  def stamp=(value)
  end

  def touch(params)
    self.stamp = 1 # yes
    Note.new.stamp = 2 # yes
    params[:stamp] # maybe
    stamp! # no
  end

  def stamp! # no
  end
end
""",
}
DOUBTFUL_JSX = {
    "ui/(shop)/price-tag.tsx": """\
export const Price = shape()
export type Price = Of<
  typeof Price // yes
>
export function Tag() {
  return <Price big> // yes
    Best Price ever // maybe
    <b>Price</b> // maybe
  </Price> // yes
}
""",
}
MIXED_IN = {
    "lib/signed.rb": """\
module Signed
  def secret # no
  end

  def sign
    digest(secret) # maybe
  end
end
""",
    "lib/ticket.rb": "class Ticket\n  include Signed\n  def secret\n  end\nend\n",
}
# Only the bundler's configuration, which is not read, says where `@/` and `money` lead.
BUNDLED = {
    "web/package.json": '{"dependencies": {"money": "1", "dinero": "1"}}',
    "web/client/money.ts": "export function rounded() {}\n",
    "web/src/money.ts": "export function rounded() {} // no\n",
    "web/src/prices.ts": "export { rounded } from '../client/money' // yes\n",
    "web/client/usual.ts": "import { rounded } from '@/money' // maybe\nrounded() // maybe\n",
    "web/client/shim.ts": "import { rounded } from 'money' // maybe\nrounded() // maybe\n",
    "web/client/unique.ts": "import { rounded } from '@/prices' // yes\nrounded() // yes\n",
    "web/client/library.ts": "import { rounded } from 'dinero' // no\nrounded() // no\n",
}
DOUBTFUL = DOUBTFUL_PYTHON | DOUBTFUL_TYPESCRIPT | DOUBTFUL_JAVA | DOUBTFUL_RUBY | MIXED_IN
DOUBTFUL |= DOUBTFUL_JSX | BUNDLED
RENAMED = {
    "ui/panel.ts": "export default function Drawer() {}\n",
    "ui/home.ts": "import Side from './panel'\nexport function home() {\n  Side()\n}\n",
}


@pytest.fixture(scope="module")
def project(shared_api):
    return Project(shared_api, FILES)


@pytest.fixture(scope="module")
def doubtful(shared_api):
    return Project(shared_api, DOUBTFUL | RENAMED)


def marked(files, mark):
    return {
        (path, number)
        for path, text in files.items()
        for number, line in enumerate(text.splitlines(), 1)
        if re.search(f"(#|//) {mark}$", line)
    }


def rows(project, name, **fields):
    return project.ask("calls", name=name, **fields)["text"].splitlines()[1:]


class TestReferences:
    @pytest.mark.parametrize(
        ("name", "files"),
        [
            ("Cart.total", PYTHON),
            ("store.Store.Save", GO),
            ("Basket.add", TYPESCRIPT),
            ("Batch::new", RUST),
            ("Shop.Core.Order.Ship", CSHARP),
            ("a.Till#ring", JAVA),
        ],
    )
    def test_a_qualifier_leaves_out_the_namesakes(self, project, name, files):
        reply = project.ask("references", name=name)
        places = [(use["path"], use["line"]) for use in reply["uses"]]
        count = reply["resolvedCount"]
        assert set(places[:count]) == marked(files, "yes")
        assert {place for place in places[count:] if place[0] in files} == marked(files, "maybe")
        assert reply["definitionCount"] == 1
        assert reply["unrelatedCount"] >= len(marked(files, "no")) > 0

    def test_a_bare_name_keeps_every_line_and_says_whose_each_is(self, project):
        reply = project.ask("references", name="total")
        holding = [line for text in FILES.values() for line in text.splitlines() if "total" in line]
        assert reply["definitionCount"] + reply["useCount"] == len(holding)
        assert "Calls of shop.cart.Order.total:\nshop/gifts.py\n21 (pay): order" in reply["text"]

    def test_an_alias_is_followed_even_when_a_filter_hides_the_definition(self, project):
        uses = project.ask("references", name="cart.tax", path="gifts.py")["uses"]
        assert [(use["line"], use["kind"], use["resolvesTo"]) for use in uses] == [
            (25, "call", "shop.cart.tax"),
            (4, "import", "shop.cart.tax"),
        ]

    def test_a_qualifier_from_outside_matches_as_it_is_written(self, project):
        reply = project.ask("references", name="Vec::new")
        assert (reply["uses"][0]["line"], reply["resolvedCount"]) == (8, 0)
        assert "3 lines of namesakes (Batch.new)" in reply["text"]

    def test_what_is_too_much_to_read_is_counted_and_not_dropped(self, project, monkeypatch):
        monkeypatch.setattr(codebase, "_MOST_CHARACTERS", 1)
        reply = project.ask("references", name="Cart.total")
        unread = [line for line in PYTHON["shop/gifts.py"].splitlines() if "total" in line]
        assert f"{len(unread)} lines not examined" in reply["text"]
        assert {use["resolvesTo"] for use in reply["uses"] if "gifts" in use["path"]} == {None}

    @pytest.mark.parametrize(
        ("name", "start"),
        [
            ("Shop.Core.Order", "public class Order : "),
            ("store.Store.Save", "func (s *Store) Save"),
        ],
    )
    def test_source_is_found_by_namespace_or_package(self, project, name, start):
        assert project.ask("source", qualifiedName=name)["text"].startswith(start)


def test_a_qualifier_may_hold_any_character_of_a_path(doubtful):
    reply = doubtful.ask("references", name="(shop).price-tag.Price")
    resolved = {(use["path"], use["line"]): bool(use["resolvesTo"]) for use in reply["uses"]}
    assert {line for line in resolved if resolved[line]} == marked(DOUBTFUL_JSX, "yes")
    assert {line for line in resolved if not resolved[line]} == marked(DOUBTFUL_JSX, "maybe")


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("Account.close", DOUBTFUL_PYTHON),
        ("text.trim", DOUBTFUL_TYPESCRIPT),
        ("Job.start", DOUBTFUL_JAVA),
        ("Note#stamp=", DOUBTFUL_RUBY),
        ("Ticket#secret", MIXED_IN),
        ("client.money.rounded", BUNDLED),
    ],
)
class TestOneRule:
    def test_a_line_is_left_out_only_if_it_is_surely_anothers(self, doubtful, name, files):
        reply = doubtful.ask("references", name=name)
        resolved = {(use["path"], use["line"]): bool(use["resolvesTo"]) for use in reply["uses"]}
        assert resolved == dict.fromkeys(marked(files, "yes"), True) | dict.fromkeys(
            marked(files, "maybe"), False
        )
        word = re.findall(r"\w+", name)[-1]
        holding = re.findall(rf"^.*\b{word}\b", "".join(files.values()), re.MULTILINE)
        assert reply["definitionCount"] + reply["useCount"] + reply["unrelatedCount"] == len(
            holding
        )

    def test_a_trace_shows_the_same_lines_by_name_only(self, doubtful, name, files):
        reply = doubtful.ask("calls", name=name, depth=1)
        assert {(use["path"], use["line"]) for use in reply["unresolved"]} == marked(files, "maybe")
        assert re.search(rf"{reply['unresolvedCount']} lines? by name only", reply["text"])


class TestCalls:
    def test_a_renamed_import_that_a_bundler_may_redirect_is_kept_by_name_only(self, shared_api):
        project = Project(
            shared_api,
            {
                "src/panel.ts": "export default function Drawer() {}\n",
                "src/__mocks__/panel.ts": "export default function Fake() {}\n",
                "src/home.ts": "import Side from '@/panel'\nexport function home() { Side() }\n",
            },
        )
        assert "src/home.ts" in project.ask("references", name="Drawer")["text"]
        assert "by name only" in project.ask("calls", name="Drawer")["text"]
        assert "by name only" in project.ask("calls", name="home", direction="callees")["text"]

    def test_a_default_export_is_followed_under_any_name(self, doubtful):
        assert rows(doubtful, "Drawer", depth=1) == ["home ui/home.ts:3"]
        assert doubtful.ask("references", name="Drawer")["resolvedCount"] == 2

    def test_what_only_names_a_type_is_counted(self, doubtful):
        head = doubtful.ask("calls", name="Closable")["text"]
        assert "0 resolved. Not listed: 1 line of imports and types." in head

    def test_callers_are_a_tree_with_tests_and_repeats_marked(self, project):
        assert rows(project, "tax", depth=3) == [
            "Cart.total shop/cart.py:8 [+3 by name only]",
            "  Cart.show shop/cart.py:11",
            "  Gift.total shop/gifts.py:11,13 [+3 by name only]",
            "    Cart.show shop/cart.py:11 [virtual]",
            "    Gift.total shop/gifts.py:12,13",
            "    pay shop/gifts.py:17,18,20 [virtual]",
            "  pay shop/gifts.py:17,18,20 [repeated]",
            "tax shop/cart.py:14 [repeated]",
            "pay shop/gifts.py:25",
            "  test_pay tests/test_gifts.py:4 [test]",
        ]

    def test_a_caller_lists_the_lines_that_pass_the_function_on_too(self, shared_api):
        source = """\
def tax(): ...

def pay():
    register(tax)
    return tax()

def plan():
    return [tax]
"""
        assert rows(Project(shared_api, {"till.py": source}), "tax") == [
            "pay till.py:4,5",
            "plan till.py:8 [use]",
        ]

    def test_callees_are_where_they_are_defined(self, project):
        assert rows(project, "Cart.total", direction="callees", depth=1) == [
            "Gift.total shop/gifts.py:10 [implementation]",
            "Base.clear shop/cart.py:2",
            "tax shop/cart.py:13",
        ]

    @pytest.mark.parametrize(
        ("name", "implementations"),
        [("Base", ["Cart", "Gift"]), ("Saver", ["Store"]), ("IOrder.Ship", ["Order.Ship"])],
    )
    def test_implementations_are_listed(self, project, name, implementations):
        calls = project.ask("calls", name=name)["calls"]
        assert [c["name"] for c in calls if c["relation"] == "implementation"] == implementations

    def test_the_deepest_are_left_out_first(self, project):
        reply = project.ask("calls", name="tax", depth=2, budget=100)
        assert estimate_tokens(reply["text"]) <= 100
        assert [call["name"] for call in reply["calls"] if call["depth"] == 1] == [
            *("Cart.total", "tax", "pay")
        ]
        assert f"Left out: the {reply['omitted']} deepest" in reply["text"]

    def test_a_path_chooses_a_function_over_a_method_of_its_name(self, project):
        text = project.ask("calls", name="make", path="src/inner.rs")["text"]
        assert text.startswith("Callers of make src/inner.rs:1,")

    def test_a_modules_declaration_is_no_caller(self, project):
        assert project.ask("calls", name="inner")["calls"] == []

    def test_an_extension_of_an_outside_type_may_be_called(self, project):
        assert project.ask("calls", name="Guards.Late")["unresolvedCount"] == 1

    def test_a_name_must_be_one_definitions(self, project):
        assert (
            "Gift.total (shop/gifts.py:10)" in project.refusal("calls", 409, name="total")["hint"]
        )
        assert project.ask("calls", name="total", path="./shop/gifts.py")["calls"]
        assert "is named nothing" in project.refusal("calls", 404, name="nothing")["message"]
