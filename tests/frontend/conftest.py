"""A signed-in user's fictional project, the sample contract and the example's shop."""

import uuid
from types import SimpleNamespace

import pytest

from groundwell.resources import resource_path
from tests.support.agency import load_sample
from tests.support.api import Api
from tests.support.providers import FakeOpenAI

FILES = {"login.py": "def check_password(password):\n    return scrypt(password)\n", "empty.py": ""}
MARKUP = "🌳 <img src=x> <mark>a</mark> __ais-highlight__ doorplate"


@pytest.fixture(scope="package")
def shared_world(databases):
    with (
        FakeOpenAI() as chat,
        databases.migrated() as database,
        Api(database, cron=False, cors_origins="*", **chat.settings) as api,
    ):
        owner = uuid.uuid4()
        project = database.value(
            "insert into projects (name, owner_id) values ('Shop', %s) returning id::text", [owner]
        )
        for path, content in FILES.items():
            database.execute(
                "insert into project_files (project_id, path, content) values (%s, %s, %s)",
                [project, path, content],
            )
        load_sample(database)
        for name in ("app.sql", "catalogue.sql"):
            database.execute(resource_path("clients", "typescript", "example", name).read_text())
        database.execute(
            """insert into products (name, description, category, materials, price)
            values (%s, 'Engraved.', 'Signs', '{}', 5)""",
            [MARKUP],
        )
        database.execute(
            """alter table products add sizes jsonb;
            update products set sizes = ('{"[38, 40.5, true]", "[\\"38\\"]", 40.5}'::jsonb[])[id]"""
        )
        api.wait_until_idle()
        yield SimpleNamespace(api=api, chat=chat, owner=owner, project=project)


@pytest.fixture
def world(shared_world):
    shared_world.chat.reset()
    return shared_world
