import zipfile

from hatchling.builders.wheel import WheelBuilder

from groundwell.resources import resource_path


def test_the_wheel_carries_the_package_the_sql_and_the_entry_points(tmp_path):
    root = resource_path()
    [built] = WheelBuilder(str(root)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(built) as wheel:
        names = set(wheel.namelist())
        [entry_points] = [wheel.read(name) for name in names if name.endswith("entry_points.txt")]
        linked = wheel.read("groundwell/_bundled/infra/aws/common.tf")

    assert linked == (root / "infra/common.tf").read_bytes()
    patterns = ("sql/**/*.sql", "infra/*/*.tf", "functions/*/main.py")
    bundled = [path for pattern in patterns for path in root.glob(pattern)]
    assert len(bundled) > 4
    assert {f"groundwell/_bundled/{path.relative_to(root)}" for path in bundled} <= names
    package = [path for path in root.glob("functions/groundwell/**/*.*") if path.suffix != ".pyc"]
    assert {str(path.relative_to(root / "functions")) for path in package} <= names
    assert b"groundwell = groundwell.cli:main" in entry_points
