"""Each framework's routes, with their whole paths. The projects are fictional."""

import re

import pytest

from groundwell.engine.blueprint.drawing import draw
from groundwell.engine.store.project_map import read_project_map
from groundwell.engine.store.rpc import Rpc
from tests.support.projects import Project

# By folder: its files, and all of its routes.
CASES = {
    "aspnet": (
        {
            "Program.cs": (
                'app.MapGet("api/orders", () => "ok");\nvar v2 = app.MapGroup("/v2");\n'
                'v2.MapPost("/orders", Create).RequireAuthorization();'
            ),
            "UserController.cs": (
                '[Route("[controller]")]\npublic class UserController : ControllerBase {\n'
                '  [Route("Logout")]\n  [HttpPost]\n  public void Logout() {}\n'
                '  [HttpGet, Route("~/me")]\n  public void Me() {}\n}\n'
                '[Route("api/[controller]/[action]")]\npublic class Api {}\n'
                "public class PetController : Api { [HttpGet] public void Feed() {} }\n"
                "public class HomeController { [HttpGet] public void Index() {} }\n"
            ),
        },
        "GET /api/orders; POST /v2/orders -> Create; POST /User/Logout -> Logout; GET /me -> Me; "
        "GET /api/Pet/Feed -> Feed",
    ),
    "spring": (
        {
            "Pets.java": (
                '@RequestMapping("/pets")\npublic class Pets {\n'
                '  @GetMapping(produces = "text/csv") public void all() {}\n'
                '  @PostMapping(consumes = "text/csv", path = "/new") public void add() {}\n'
                "  @PutMapping(Paths.ONE) public void edit() {}\n}\n"
                'interface Remote { @GET("/remote") void send(); }\n'
            )
        },
        "GET /pets -> all; POST /pets/new -> add",
    ),
    "nest": (
        {"cats.ts": "@Controller('cats')\nexport class Cats {\n  @Get(':id')\n  one() {}\n}\n"},
        "GET /cats/:id -> one",
    ),
    "express": (
        {
            "app.js": (
                "const users = require('./users')\nconst app = express()\napp.use('/api', cors())\n"
                "app.use('/users', users)\napp.use('/buns', require('./buns'))\n"
                "app.get('/health', (request, reply) => reply.end())\n"
            ),
            "users.js": "const api = express.Router()\napi.get('/:id', auth, show)\n",
            "buns.js": "const router = Router()\nrouter.route('/').get(list).post(wrap(add))\n",
            "loose.js": "router.get('/somewhere', lost)\n",
        },
        "GET /health; GET /users/:id -> show; GET /buns -> list; POST /buns -> wrap(add); "
        "GET …/somewhere -> lost",
    ),
    "fastapi": (
        {
            "main.py": (
                "from .items import router as items\nfrom . import staff\napp = FastAPI()\n"
                "app.include_router(items, prefix='/v1')\n"
                "app.include_router(staff.router, prefix=settings.PREFIX)\n"
            ),
            "items.py": (
                "router = APIRouter(prefix='/items')\n@router.get('/{id}')\ndef one(): ...\n"
            ),
            "staff.py": "router = APIRouter()\n@router.post('/hire')\ndef hire(): ...\n",
        },
        "GET /v1/items/{id} -> one; POST …/hire -> hire",
    ),
    "django": (
        {
            "site/wsgi.py": "application = make()\n",
            "site/urls.py": "urlpatterns = [path('shop/', include('shop.urls')), path('', home)]\n",
            "shop/__init__.py": "X = 1\n",
            "shop/urls.py": "urlpatterns = [path('<int:id>/', views.Item.as_view(), name='a')]\n",
        },
        "/ -> home; /shop/<int:id>/ -> views.Item",
    ),
    "go": (
        {
            "main.go": (
                'package main\nfunc main() {\n  mux.Handle("/v1/", newAPI(db))\n'
                "  r := chi.NewRouter()\n"
                '  r.Route("/pets", func(r chi.Router) { r.Get("/{id}", one) })\n'
                '  r.Get("/ping", ping)\n}\n'
                "func other() { e := gin.Default(); v2 := "
                'e.Group("/v2"); v2.POST("/buns", h.add) }\n'
            )
        },
        "/v1/ -> newAPI(db); GET /pets/{id} -> one; GET /ping -> ping; POST /v2/buns -> add",
    ),
    "laravel": (
        {
            "routes/web.php": (
                "<?php\nRoute::prefix('admin')->group(function () {\n"
                "  Route::get('users', [Users::class, 'index']);\n});\n"
            )
        },
        "GET /admin/users -> index",
    ),
    "rails": (
        {
            "config/routes.rb": """\
Rails.application.routes.draw do
  namespace :api do
    get '/buns', to: 'buns#index'
  end
  resources :categories, path: "kinds", only: :show do
    post :hide, on: :member
    collection { get "top" }
    resource :logo, except: %i[new edit create update]
  end
  scope "/old", controller: "pages" do
    match "help", via: [:get, :post]
  end
  mount Jobs::Engine => "/jobs"
  devise_for :users
  use_doorkeeper
  get Paths::HOME, to: "pages#home"
end
""",
            "lib/probe.rb": "def probe\n  get '/health', headers\nend\n",
        },
        "GET /api/buns -> api/buns#index; GET /kinds/:id -> categories#show; "
        "POST /kinds/:id/hide -> categories#hide; GET /kinds/top -> categories#top; "
        "GET /kinds/:category_id/logo -> logos#show; "
        "DELETE /kinds/:category_id/logo -> logos#destroy; GET|POST /old/help -> pages#help; "
        "/jobs -> Engine",
    ),
    "flask": (
        {
            "app.py": (
                "from .parts import shop, pets\napp = Flask(__name__)\n"
                "app.register_blueprint(shop, url_prefix='/store')\n"
                "api = Api(app, prefix='/v2')\napi.add_namespace(pets)\n"
                "api.add_resource(Toy, '/toys')\n"
            ),
            "parts.py": (
                "shop = Blueprint('shop', __name__, url_prefix='/shop')\npets = Namespace('pets')\n"
                "@shop.get('/cart')\ndef cart(): ...\n"
                "@pets.route('/')\nclass Pets(Resource):\n    def post(self): ...\n"
            ),
        },
        "GET /store/cart -> cart; POST /v2/pets -> Pets",
    ),
    "react": (
        {
            "App.tsx": (
                "import { Routes, Route } from 'react-router-dom'\n"
                "export const App = () => <Routes>\n"
                '  <Route path="/" element={<Home />} />\n  <Route path="/settings">\n'
                '    <Route path="mail" element={<Guard><Mail /></Guard>} />\n'
                "  </Route>\n</Routes>\n"
                "const more = [{ path: '/help', children: [{ index: true, Component: Help }] }]\n"
            ),
            "routes.ts": (
                "import { route, prefix } from '@react-router/dev/routes'\n"
                "export default [...prefix('shop', [route('cart', './cart.tsx')])]\n"
            ),
            "useTeam.ts": "export const useTeam = (id) => get(`/teams/${id}/users`, params)\n",
            "package.json": '{"dependencies": {"react": "19"}}',
            "src/pages/About.tsx": "export default function About() {}\n",
        },
        "/ -> Home; /settings/mail -> Mail; /help -> Help; /shop/cart -> ./cart.tsx",
    ),
    "next": (
        {
            "package.json": '{"dependencies": {"next": "15"}}',
            "src/app/(shop)/cart/page.tsx": "export default function Cart() {}\n",
            "src/app/api/[id]/route.ts": "export const GET = wrap(a)\nexport function POST() {}\n",
            "src/app/_parts/page.tsx": "export default function Hidden() {}\n",
            "src/pages/docs/index.tsx": "export default function Docs() {}\n",
            "src/pages/_app.tsx": "export default function App() {}\n",
            "src/parts/app/page.tsx": "export default function Part() {}\n",
        },
        "/cart; GET|POST /api/[id]; /docs",
    ),
}
OTHERS = {
    "trpc/post.ts": (
        "export const postRouter = {\n  all: publicProcedure.query(() => db.query('a')),\n"
        "  drafts: { add: t.procedure.input(shape).mutation(({ input }) => input) },\n"
        "} satisfies TRPCRouterRecord\n"
    ),
    "actions/all.ts": (
        "// Actions.\n'use server'\nexport const save = guarded(async () => {})\n"
        "export type Saved = {}\nasync function helper() {}\n"
    ),
    "actions/form.tsx": (
        "export function Form() {\n  const send = async () => { 'use server' }\n"
        "  async function undo() { 'use server' }\n}\n"
    ),
    "supabase/migrations/1_start.sql": (
        "create table public.notes (id int);\n"
        'create policy "Read own" on public.notes for select;\n'
        "create policy old on notes;\ncreate policy draft on notes as restrictive for update;\n"
        "create policy avatars on storage.objects for insert with check (true);\n"
    ),
    "supabase/migrations/2_tidy.sql": (
        "drop policy if exists old on notes;\nalter policy draft on notes rename to edit;\n"
        "alter table notes rename to memos;\n"
    ),
    "knex/migrations/20260101_start.js": "exports.up = (knex) => knex.schema.createTable('a')\n",
    "supabase/functions/send-mail/index.ts": "Deno.serve(async () => new Response('ok'))\n",
    "supabase/functions/_shared/index.ts": "export const cors = {}\n",
}


@pytest.fixture(scope="module")
def project_map(shared_api):
    files = {
        f"{name}/{path}": text for name, (own, _) in CASES.items() for path, text in own.items()
    }
    project = Project(shared_api, files | OTHERS)
    return read_project_map(Rpc.as_service(shared_api.settings), project.id)


@pytest.mark.parametrize("folder", CASES)
def test_every_route_is_listed_and_nothing_else(project_map, folder):
    lines = re.findall(
        r"^- Routes in \S+: (.*)", draw(project_map, 8000, folder).text, re.MULTILINE
    )
    assert sorted("; ".join(lines).split("; ")) == sorted(CASES[folder][1].split("; "))


@pytest.mark.parametrize(
    "line",
    [
        "- tRPC procedures in trpc/post.ts: query postRouter.all; mutation postRouter.drafts.add",
        "- Edge Functions in supabase/functions/: send-mail",
        "- Server actions in actions/all.ts: save",
        "- Server actions in actions/form.tsx: send; undo",
        "- memos: Read own (select), edit (update)",
        "- storage.objects: avatars (insert)",
    ],
)
def test_other_entry_points_and_the_present_row_policies_are_listed(project_map, line):
    assert line in draw(project_map, 8000).text.splitlines()


@pytest.mark.parametrize(
    ("folder", "line"),
    [
        (
            "rails",
            "Routes not understood, and so missing: 3 declarations in rails/config/routes.rb.",
        ),
        ("flask", "Routes not understood, and so missing: 1 declaration in flask/app.py."),
        ("spring", "Routes not understood, and so missing: 1 declaration in spring/Pets.java."),
        ("knex", "Schema not understood, so tables may be missing: knex/migrations/."),
    ],
)
def test_what_was_not_understood_is_named(project_map, folder, line):
    assert line in draw(project_map, 8000, folder).text.splitlines()


def test_a_framework_of_which_nothing_was_understood_is_named(shared_api):
    source = "import falcon\nimport peewee\n" + "".join(f"def f{n}(): ...\n" for n in range(9))
    text = Project(shared_api, {"app.py": source}).ask("architecture")["text"]
    assert "Routes not understood, and so missing: any of falcon." in text
    assert "tables may be missing: any of peewee." in text
    assert "- app.py: f0, f1, +7 more" in text
