"""The MCP tools on the small repositories of `repositories.toml`, with model-labelled answers."""

import re
import tomllib
from functools import cache
from pathlib import Path

import anyio
import mcp
import pytest

from groundwell.cli.mcp.server import Server
from groundwell.cli.mcp.target import Target
from tests.support.folders import commit

REPOSITORIES = tomllib.loads(Path(__file__).with_name("repositories.toml").read_text())


@pytest.fixture(scope="module")
def ask(shared_api, tmp_path_factory):
    @cache
    def folder(name):
        return commit(tmp_path_factory.mktemp(name), REPOSITORIES[name])

    async def call(name, tool, arguments):
        async with mcp.Client(Server(shared_api.settings, Target(folder(name)))) as client:
            result = await client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    return lambda repository, tool, **arguments: anyio.run(call, repository, tool, arguments)


def routes(blueprint):
    return "; ".join(re.findall(r"^- Routes in \S+: (.*)", blueprint, re.MULTILINE)).split("; ")


def test_a_call_is_resolved_through_a_workspace_packages_exports(ask):
    assert "\nPage apps/web/page.ts:4" in ask("workspace-exports", "trace_calls", name="openDb")
    references = ask("workspace-exports", "find_references", name="openDb")
    assert "2 resolved uses" in references
    assert "4 (Page): return openDb();" in references


def test_a_library_file_is_no_program(ask):
    assert "Programs" not in ask("workspace-exports", "get_architecture")


def test_a_ruby_predicate_is_found_with_its_uses(ask):
    text = ask("ruby-calls", "find_references", name="User.is_banned?")
    assert "1 definition, 1 resolved use, 1 by name only." in text
    assert "!is_banned?" in text
    assert "@user.is_banned?" in text


@pytest.mark.parametrize(
    ("name", "line"),
    [("require_admin", "before_action :require_admin"), ("badge", "<%= badge(@user) %>")],
)
def test_a_callback_and_a_template_are_callers_by_name(ask, name, line):
    text = ask("ruby-calls", "trace_calls", name=name)
    assert "1 line by name only" in text
    assert line in text


@pytest.mark.parametrize(
    ("repository", "name"), [("ruby-calls", "User.parents"), ("lombok", "Cart.cancel")]
)
def test_a_variable_with_a_methods_name_is_no_caller(ask, repository, name):
    assert ": 0 resolved" in ask(repository, "trace_calls", name=name)


def test_a_rails_action_calls_methods_and_not_a_scripts_variable(ask):
    text = ask("ruby-calls", "trace_calls", name="PostsController.create", direction="callees")
    assert "is_banned?" in text
    assert "announce.rb" not in text


def test_a_getter_that_lombok_writes_is_found_by_name(ask):
    text = ask("lombok", "find_references", name="Item.getDiscount")
    assert "Cart.java\n5 (saving): return item.getDiscount();" in text
    assert "namesake" not in text


def test_the_blueprint_has_the_routes_and_tables_of_a_rails_app(ask):
    text = ask("rails-blueprint", "get_architecture")
    assert routes(text) == [
        "GET / -> posts#index",
        "GET /login -> sessions#new",
        "GET /about -> pages#about",
        "GET /posts -> posts#index",
        "GET /posts/:id -> posts#show",
        "GET /old",
        "POST /posts/preview -> posts#preview",
    ]
    assert "table posts(title, user_id -> users)" in text
    assert "MAX_TITLE" not in text
    assert "not understood" not in text


def test_generated_code_ranks_last_even_if_the_query_has_that_verb(ask):
    text = ask("generated-java", "search_codebase", query="lock sku stock when order is generated")
    assert text.startswith("[1] portal/src/shop/portal/OrderService.java:")


def test_the_blueprint_sets_generated_code_apart_and_names_java_imports(ask):
    text = ask("generated-java", "get_architecture")
    assert "Imported from outside: org.springframework." in text
    assert "SkuStockExample" not in text.partition("- Generated: ")[0]


def test_the_blueprint_has_the_middleware_actions_and_policies_of_a_next_app(ask):
    lines = ask("next-entry", "get_architecture").splitlines()
    assert "- Middleware: middleware.ts" in lines
    assert "- Server actions in app/home/actions.ts: deleteAccount" in lines
    assert "- notes: own_notes (all)" in lines


def test_the_blueprint_has_the_methods_and_whole_path_of_a_flask_restx_resource(ask):
    text = ask("flask-restx", "get_architecture")
    assert routes(text) == ["GET|DELETE /api/v1/notes/<note_id> -> Note"]


def test_grep_names_the_env_file_that_it_did_not_search(ask):
    text = ask("tracked-env", "grep_code", pattern="NEXT_PUBLIC_SITE_NAME")
    assert "site.ts\n1:" in text
    assert "Not searched: .env.development." in text
    assert "Shop" not in text
