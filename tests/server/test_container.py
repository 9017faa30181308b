"""What the Dockerfile would do, without Docker. test_guide.py runs its command."""

import shutil
import zipfile

from hatchling.builders.wheel import WheelBuilder

from groundwell.resources import resource_path
from tests.support.served import dockerfile


def test_the_files_that_are_copied_are_enough_to_build_the_package(tmp_path):
    for line in dockerfile("COPY"):
        *sources, target = line.split()
        for source in map(resource_path, sources):
            copy = shutil.copytree if source.is_dir() else shutil.copy
            copy(source, tmp_path / target)
    [wheel] = WheelBuilder(str(tmp_path)).build(directory=tmp_path / "dist", versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert "groundwell/server/app.py" in names
    assert "groundwell/_bundled/sql/migrations/0001_engine.sql" in names
