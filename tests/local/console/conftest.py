"""One browser and one indexed, fictional world for every test of the console."""

import pytest
from playwright.sync_api import expect

from groundwell.settings import Settings
from tests.support.agency import load_sample
from tests.support.api import Api
from tests.support.browser import browser as browser
from tests.support.documents import make_pdf

HTML_NAME = "<img src=x onerror=alert(1)>.md"
HTML_TEXT = '<script>alert(2)</script> <img src=x onerror="alert(3)"> aardvark <b>bold</b>'
FILES = {
    "README.md": "# Shop\n\nA fictional shop.\n",
    "auth/login.py": (
        "from auth.hashing import hash_secret\n\n\n"
        "def check_password(user, password):\n"
        '    """Compare a password with the stored hash."""\n'
        "    return hash_secret(password) == user.password_hash\n"
    ),
    "auth/hashing.py": "def hash_secret(secret):\n    return scrypt(secret)\n",
    "web/form.ts": "export function showPasswordField() {\n  return '🔑';\n}\n",
    "steps.py": "".join(
        f"def step_{n}():\n    return {'quokka' if n == 200 else 'widget'}({n})  # 🐾\n\n\n"
        for n in range(400)
    ),
    "empty.py": "",
    HTML_NAME: HTML_TEXT,
}
MEMBER = "00000000-0000-4000-8000-0000000000d1"
LONG_TITLE = "Minutes of the quarterly meeting of the fictional harbour ferry committee " * 3
TABLES = f"""
insert into auth.users (id, email, raw_app_meta_data)
values ('{MEMBER}', 'member@example.com', '{{"port": 1}}');
create table ports (id int primary key, name text);
insert into ports values (1, 'North Quay'), (2, 'South Quay');
create table tickets (
  id bigint primary key, port int references ports, title text, body text, status text, fee int);
insert into tickets values
  ({2**53 + 1}, 1, 'Gangway', 'The gangway winch jams.', 'open', 900),
  (2, 1, 'Crane', 'A new winch for the crane.', null, 40),
  (3, 2, 'Slipway', 'Grease the slipway winch.', 'open', 700);
create table faqs (id int primary key, title text, body text);
insert into faqs values (1, 'Safety', 'Stand clear of a turning winch.');
create table papers (title text primary key, port int references ports, body bytea);
create table chats (
  id int primary key, port int references ports, room int, author text, sent timestamptz,
  body text);
insert into chats
select n, 1, 1, author, '2026-03-02 09:00Z'::timestamptz + n * interval '1 min', body
from (values (1, 'Skipper', 'Is the berth free?'), (2, 'Clerk', 'Not until the dredger leaves.'),
  (3, 'Auditor', 'A private aside.'), (4, 'Skipper', 'Then we wait.')) said (n, author, body);

alter table ports enable row level security;
alter table tickets enable row level security;
alter table chats enable row level security;
create policy own on ports using (to_jsonb(id) = auth.jwt() #> '{{app_metadata,port}}');
create policy own on tickets using (port in (select id from ports));
create policy own on chats using (auth.uid() is not null and author <> 'Auditor');
grant select on ports, tickets, faqs, chats, papers to service_role;
grant select on ports, tickets, faqs, chats to authenticated;
grant select on faqs to anon;
select groundwell.watch('tickets', 'knowledge', 'port', 'body', title_column => 'title');
select groundwell.watch('papers', 'knowledge', 'port', 'body', title_column => 'title');
select groundwell.watch('faqs', content_column => 'body', title_column => 'title');
select groundwell.watch('chats', 'knowledge', 'port', 'body', date_column => 'sent',
  thread_column => 'room', author_column => 'author');
"""
TIMETABLE = b"# Ferry\n\nThe timetable lists each ferry.%b\n\n# Bus\n\nA bus meets the ferry.\n" % (
    b" Gulls wait here." * 100
)
PAPERS = {
    f"{LONG_TITLE}.pdf": make_pdf("Apologies were noted.", "The lighthouse needs paint."),
    f"{LONG_TITLE}.vtt": b"WEBVTT\n\n12:30.000 --> 12:34.000\n<v Harbour master>A lighthouse?\n",
    "copy.md": TIMETABLE,
    "timetable.md": TIMETABLE,
}


class World:
    html_name, html_text = HTML_NAME, HTML_TEXT
    member = MEMBER

    def __init__(self, api):
        self.api, self.database = api, api.database
        self.project = self.add_project("Shop", FILES)
        load_sample(self.database)
        self.database.execute(TABLES)
        for paper in PAPERS.items():
            self.database.execute("insert into papers values (%s, 2, %s)", paper)
        api.wait_until_idle()

    def add_project(self, name, files):
        project = self.database.value(
            "insert into projects (name) values (%s) returning id", [name]
        )
        for path, content in files.items():
            self.add_file(project, path, content)
        return project

    def add_file(self, project, path, content):
        self.database.execute(
            "insert into project_files (project_id, path, content) values (%s, %s, %s)",
            [project, path, content],
        )


@pytest.fixture(scope="package")
def shared_world(databases):
    with databases.migrated() as database, Api(database, cron=False) as api:
        yield World(api)


@pytest.fixture
def world(shared_world):
    """With default settings, and so with no chat model."""
    shared_world.api.configure(**Settings().model_dump())
    return shared_world


@pytest.fixture
def profile(browser):
    """Tabs that share their cookies and storage, as one person's do."""
    with browser.new_context() as context:
        yield context


@pytest.fixture
def page(profile, world):
    """The console. The test fails if it asks another origin, throws or breaks its own policy."""
    page, faults = profile.new_page(), []
    own = f"{world.api.url}/"
    page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.goto(world.api.console_url)
    yield page
    assert faults == []


@pytest.fixture
def visit(page):
    def visit(scope, view):
        page.get_by_role("link", name=scope).click()
        page.get_by_role("navigation").get_by_role("link", name=view).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(view)

    return visit
