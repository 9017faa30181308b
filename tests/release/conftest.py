from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest

from tests.release.released import COMMITS, Release
from tests.release.sample import OWNER, Functions, Sample
from tests.support.api import Api
from tests.support.commands import Shell, hosted_shell
from tests.support.providers import FakeOpenAI


@pytest.fixture(scope="session", params=COMMITS)
def release(request, tmp_path_factory):
    return Release(request.param, tmp_path_factory.mktemp("release"))


@dataclass
class Project:
    """A stand-in for a hosted project, with the old release's functions and today's.

    Indexers run only when a test starts them.
    """

    api: Api
    released: Functions
    current: Functions

    @property
    def database(self):
        return self.api.database


@dataclass
class Stored:
    database_name: str
    sample: Sample
    answers: dict


@pytest.fixture(scope="session")
def provider():
    with FakeOpenAI() as provider:
        yield provider


@pytest.fixture(scope="session")
def open_project(databases, release, provider):
    keys = databases.cluster.keys
    shell = Shell(anon_key=keys.anon_key, service_key=keys.service_key, **provider.settings)

    @contextmanager
    def open_project(database):
        with Api(database, cron=False, **provider.settings) as api:
            for collection in ("code", "knowledge"):
                database.execute("select groundwell.set_worker_url(%s, null)", [collection])
            urls = f"{released_url}/{urlsplit(api.gateway_url).port}", f"{api.url}/functions/v1"
            yield Project(api, *(Functions(url, api.service_key, api.token(OWNER)) for url in urls))

    with release.serve_functions(shell) as released_url:
        yield open_project


@pytest.fixture(scope="session")
def stored(databases, release, provider, open_project, tmp_path_factory):
    """A database that the release filled. Tests take copies."""
    with databases.blank() as database:
        release.json(Shell(database_url=database.url), "db migrate --app code --app agency")
        with open_project(database) as project:
            project.api.set_model(provider.spec)
            functions_url = f"{project.released.url}/{{name}}"
            shell = hosted_shell(project.api).with_settings(functions_url=functions_url)
            sample = Sample.store(release, shell, database, tmp_path_factory.mktemp("sample"))
            project.released.index(database)
            answers = sample.answers(project.released)
        database.close()
        yield Stored(database.name, sample, answers)
