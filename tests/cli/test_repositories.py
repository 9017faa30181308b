"""Small fictional repositories, each served as `groundwell mcp FOLDER` serves it."""

import anyio
import pytest

from groundwell.cli.mcp.server import Server
from groundwell.cli.mcp.target import Target
from tests.support.folders import commit, git, write_files

REPOSITORIES = {
    "cs": {
        "Admin/Page.cs": "namespace Shop.Admin; public class Page {}\n",
        "Admin/List.cs": (
            "using Shop.Core;\nnamespace Shop.Admin;\n"
            "public class List { public Order Current { get; set; } }\n"
        ),
        "Api/Program.cs": (
            'var app = WebApplication.Create();\napp.MapGet("api/orders", () => "ok");\n'
        ),
        "Api/UserController.cs": (
            '[Route("[controller]")]\npublic class UserController : ControllerBase {\n'
            '  [Route("Logout")]\n  [HttpPost]\n  public IActionResult Logout() => Ok();\n}\n'
        ),
        "Core/Price.cs": "namespace Shop.Core; public class Price {}\n",
        "Core/Order.cs": (
            "namespace Shop.Core;\n"
            "public class Order { public int Count(List<int> xs) => xs.Count; }\n"
        ),
    },
    "sql": {
        "migrations/001_init.sql": (
            "create table todos (id uuid primary key, title text);\ncreate table legacy (id int);\n"
        ),
        "migrations/002_change.sql": (
            "alter table todos add column done boolean;\n"
            "alter table todos rename column title to label;\ndrop table legacy;\n"
        ),
    },
    "ts": {
        "README.md": "# Shop\n\n> [!NOTE]\n>\n> Version 2 is out!\n\nShop sells bread online.\n",
        "prisma/schema.prisma": "model User {\n  id    String @id\n  email String\n}\n",
        "src/App.tsx": (
            "import { Route } from 'react-router-dom';\n"
            'export const App = () => <Route path="/settings" element={<Settings />} />;\n'
        ),
        "src/router.ts": (
            "import { publicProcedure } from './trpc';\nexport const postRouter = {\n"
            "  all: publicProcedure.query(({ ctx }) => ctx.db.posts()),\n"
            "} satisfies TRPCRouterRecord;\n"
        ),
        "src/schema.ts": (
            "import { pgTable, text } from 'drizzle-orm/pg-core';\n"
            "export const posts = pgTable('posts', { id: text('id'), title: text('title') });\n"
        ),
        "src/useTeam.ts": (
            "export function useTeam(id: string, params: object) {\n"
            "  const { get } = useApi();\n  return get(`/teams/${id}/users`, params);\n}\n"
        ),
        "supabase/functions/send-mail/index.ts": "Deno.serve(async () => new Response('ok'));\n",
    },
    "go": {
        "go.mod": "module example.com/shop\n",
        "main.go": (
            'package main\n\nimport (\n\t"net/http"\n\t"example.com/shop/store"\n)\n\n'
            "func main() {\n\tdb := &store.Store{}\n\tdb.CreateUser()\n"
            '\tmux := http.NewServeMux()\n\tmux.Handle("/v1/", newAPI(db))\n}\n'
        ),
        "store/store.go": "package store\n\ntype Store struct{}\n",
        "store/user.go": (
            'package store\n\nimport "errors"\n\n'
            'func (s *Store) CreateUser() error { return errors.New("x") }\n'
        ),
    },
    "rs": {
        "src/inner.rs": "pub(crate) fn secret() {}\n",
        "src/lib.rs": (
            "mod inner;\nuse self::inner::secret;\npub enum Token { A }\npub struct Batch;\n"
            "impl Batch { pub fn new() -> Self { use Token::*; secret(); Batch } }\n"
            "impl Drop for Batch { fn drop(&mut self) {} }\n"
            "pub fn run() {\n    let _a = Batch::new();\n    let _b: Vec<u8> = Vec::new();\n}\n"
        ),
        ".env": "TOKEN=not-a-real-one\n",
        "Cargo.lock": "version = 3\n",
        ".gitignore": "target/\n",
        "target/debug/out.rs": "fn built() {}\n",
    },
}
BLUEPRINT = ("get_architecture", {})
CASES = {
    "a namesake is no dependency": ("cs", *BLUEPRINT, ["Uses Core."], ["Uses Admin"]),
    "attribute and minimal routes": (
        *("cs", *BLUEPRINT),
        *(["POST /User/Logout", "GET /api/orders"], ["[controller]"]),
    ),
    "a name with its namespace": (
        *("cs", "read_source", {"qualified_name": "Shop.Core.Order"}),
        *(["2:public class Order"], []),
    ),
    "replayed migrations": ("sql", *BLUEPRINT, ["todos(id, label, done)"], ["legacy", "title"]),
    "a client's call is no route": ("ts", *BLUEPRINT, ["Routes in src/App.tsx"], ["/teams"]),
    "TypeScript frameworks": (
        *("ts", *BLUEPRINT),
        ["User(id, email)", "posts(id, title)", "postRouter.all", "/settings", ": send-mail"],
        [],
    ),
    "a callout is no introduction": ("ts", *BLUEPRINT, ["Shop sells bread online."], ["Version"]),
    "methods and handlers": (
        *("go", *BLUEPRINT),
        *(["user.go: Store.CreateUser", "/v1/ -> newAPI"], ["errors", "-> db"]),
    ),
    "a local enum is no package": ("rs", *BLUEPRINT, ["Batch.new"], ["from outside"]),
    "a qualified reference": (
        *("rs", "find_references", {"name": "Batch::new"}),
        *(["1 resolved use, 0 by name only", "= Batch::new();"], ["Vec::new"]),
    ),
    "methods under their type and trait": (
        *("rs", "file_summary", {"file_path": "src/lib.rs"}),
        *(["\nBatch:\n  5 pub fn new() -> Self\nDrop for Batch:\n  6 fn drop"], []),
    ),
    "a whole definition": (
        *("rs", "read_source", {"qualified_name": "Batch::new"}),
        *(["5:impl Batch"], ["Not shown", "Go on"]),
    ),
    "a folder": ("rs", "read_source", {"file_path": "src"}, ["inner.rs, lib.rs"], []),
    "files that were not stored": (
        *("rs", "index_status", {}),
        *(["2 skipped", ".env: a secret", "Cargo.lock: a lock file"], ["target"]),
    ),
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("repositories")
    return {name: write_files(root / name, files) for name, files in REPOSITORIES.items()}


def answer(api, folder, tool, arguments):
    [content] = anyio.run(Server(api.settings, Target(folder)).call_tool, tool, arguments).content
    return content.text


@pytest.mark.parametrize(
    ("name", "tool", "arguments", "present", "absent"), CASES.values(), ids=CASES
)
def test_the_answer_is_true(shared_api, folders, name, tool, arguments, present, absent):
    text = answer(shared_api, folders[name], tool, arguments)
    assert [each for each in present if each not in text] == [], text
    assert [each for each in absent if each in text] == [], text


def test_another_worktree_inside_the_folder_is_not_searched(shared_api, tmp_path):
    commit(tmp_path, {"tax.py": "def add_tax(): ...\n"})
    git(tmp_path, "worktree", "add", "-b", "feature", "trees/feature")

    found = answer(shared_api, tmp_path, "search_codebase", {"query": "add_tax"})
    assert found.count("tax.py") == 1
    assert "trees/feature/: another worktree" in answer(shared_api, tmp_path, "index_status", {})
