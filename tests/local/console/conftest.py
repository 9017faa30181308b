"""One browser and one indexed, fictional world for every test of the console."""

import pytest
from playwright.sync_api import expect

from groundwell.settings import Settings
from tests.support.agency import load_sample
from tests.support.api import Api
from tests.support.browser import browser as browser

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


class World:
    html_name, html_text = HTML_NAME, HTML_TEXT

    def __init__(self, api):
        self.api, self.database = api, api.database
        self.project = self.add_project("Shop", FILES)
        load_sample(self.database)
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
