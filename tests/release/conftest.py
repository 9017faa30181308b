import pytest

from tests.release.released import COMMITS, Release


@pytest.fixture(scope="session", params=COMMITS)
def release(request, tmp_path_factory):
    return Release(request.param, tmp_path_factory.mktemp("release"))
