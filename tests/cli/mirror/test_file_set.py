import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from groundwell.cli.mirror.absence import why_left_out
from groundwell.cli.mirror.files import scan_folder
from groundwell.cli.mirror.rules import holds_private_key, reason_from_name
from groundwell.errors import InvalidRequestError, NotFoundError
from groundwell.settings import Settings
from tests.support.folders import commit, git, write_files

RULES = {
    ".gitignore": "addons/*\n!addons/ours\n/top.log\nbuild/\n",
    "addons/ours/a.py": "a",
    "addons/theirs/b.py": "b",
    "top.log": "c",
    "src/top.log": "d",
    "src/build/e.py": "e",
    "src/.gitignore": "*.tmp\n!keep.tmp\n",
    "src/drop.tmp": "f",
    "src/keep.tmp": "g",
}
KEPT = {".gitignore", "addons/ours/a.py", "src/top.log", "src/.gitignore", "src/keep.tmp"}


def scan(folder):
    return scan_folder(folder, folder / "home")


def test_a_repository_has_the_files_that_git_sees(tmp_path):
    commit(tmp_path, RULES)
    git(tmp_path, "add", "--force", "top.log")
    write_files(tmp_path, {"untracked.py": "h"})
    (tmp_path / "src/keep.tmp").unlink()

    assert set(scan(tmp_path).files) == KEPT - {"src/keep.tmp"} | {"top.log", "untracked.py"}


def test_ignore_rules_hold_outside_a_repository_and_nothing_is_written(tmp_path):
    before = set(write_files(tmp_path, RULES).rglob("*"))

    assert set(scan(tmp_path).files) == KEPT
    assert set(tmp_path.rglob("*")) == before


def test_a_subfolder_follows_its_repositorys_rules(tmp_path):
    commit(tmp_path, RULES)

    assert set(scan(tmp_path / "src").files) == {"top.log", ".gitignore", "keep.tmp"}


@pytest.mark.parametrize("rule", ["vendor/", "vendor/*", "*", "lib"])
def test_a_folder_that_an_enclosing_repository_ignores_stands_alone(tmp_path, rule):
    write_files(commit(tmp_path, {"a.py": "a"}), {".gitignore": rule})

    assert set(scan(write_files(tmp_path / "vendor/lib", RULES)).files) == KEPT


def test_submodules_and_nested_repositories_follow_their_own_rules(tmp_path):
    commit(tmp_path / "module", {".gitignore": "*.out", "m.py": "m", "m.out": "x"})
    commit(tmp_path, {"a.py": "a"})
    commit(tmp_path / "deep/nested", {".gitignore": "*.tmp", "n.py": "n", "n.tmp": "x"})

    code = {path for path in scan(tmp_path).files if not path.endswith(".gitignore")}
    assert code == {"a.py", "module/m.py", "deep/nested/n.py"}


def test_odd_names_survive(tmp_path):
    names = {"sp ace.py", "new\nline.py", 'quo"te.py', "予算.py", "-rf", ":(glob)*", "back\\slash"}
    commit(tmp_path, dict.fromkeys({*names, os.fsdecode(b"caf\xe9.py")}, "x"))

    assert set(scan(tmp_path).files) == {*names, "caf\\xe9.py"}


def test_a_repositorys_fsmonitor_is_never_run(tmp_path):
    folder, marker = commit(tmp_path / "repo", RULES), tmp_path / "ran"
    git(folder, "config", "core.fsmonitor", f"touch {marker} #")

    assert set(scan(folder).files) == KEPT
    assert "keep.tmp" in scan(folder / "src").files
    assert why_left_out(folder, "top.log", Settings())
    assert not marker.exists()
    git(folder, "status")
    assert marker.exists()


def test_another_repository_in_the_environment_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(commit(tmp_path / "other", {"top.log": "x"}) / ".git"))

    assert set(scan(commit(tmp_path / "repo", RULES)).files) == KEPT


def test_links_are_skipped_and_lead_nowhere(tmp_path):
    outside = write_files(tmp_path / "outside", {"a.py": "private"})
    folder = commit(tmp_path / "repo", {"real.py": "r", "was-a-folder/a.py": "a"})
    shutil.rmtree(folder / "was-a-folder")
    links = {"dangling": "gone", "out": outside / "a.py", "loop": ".", "was-a-folder": outside}
    for name, target in links.items():
        (folder / name).symlink_to(target)

    found = scan(folder)
    assert set(found.files) == {"real.py"}
    assert found.skipped == dict.fromkeys(links, "a symbolic link")


def test_installed_packages_and_our_own_data_are_skipped_whole(tmp_path):
    files = ["a.js", "web/node_modules/x/i.js", "web/node_modules/y/i.js", "home/secrets.json"]
    found = scan(write_files(tmp_path, dict.fromkeys(files, "x")))

    assert set(found.files) == {"a.js"}
    assert set(found.skipped) == {"web/node_modules/", "home/"}


def test_a_missing_folder_or_a_file_is_an_error_not_an_empty_set(tmp_path):
    with pytest.raises(NotFoundError, match="no folder"):
        scan(tmp_path / "gone")
    with pytest.raises(InvalidRequestError, match="not a folder"):
        scan(write_files(tmp_path, {"a.py": "a"}) / "a.py")


UNPRIVILEGED_SCAN = """
import os, sys
from pathlib import Path
from groundwell.errors import GroundwellError
from groundwell.cli.mirror.files import scan_folder

if os.geteuid() == 0:
    os.setuid(65534)
folder = Path(sys.argv[1])
found = scan_folder(folder, folder / "home")
print(sorted(found.files), found.skipped)
for attempt in (found.files["shut.py"].read, lambda: scan_folder(folder / "shut", folder)):
    try:
        attempt()
    except GroundwellError as error:
        print(error.message.replace(str(folder), ""))
"""


def test_what_cannot_be_opened_is_named():
    with tempfile.TemporaryDirectory() as name:
        folder = write_files(Path(name), {"open.py": "a", "shut.py": "b", "shut/c.py": "c"})
        for path, mode in {".": 0o755, "open.py": 0o644, "shut.py": 0, "shut": 0}.items():
            (folder / path).chmod(mode)
        command = [sys.executable, "-c", UNPRIVILEGED_SCAN, folder]
        result = subprocess.run(
            command, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True
        )

    assert result.stdout.splitlines() == [
        "['open.py', 'shut.py'] {'shut/': 'unreadable: the folder cannot be opened'}",
        "unreadable: permission denied",
        "The folder /shut is unreadable: permission denied.",
    ], result.stderr


@pytest.mark.parametrize(
    ("reason", "paths"),
    [
        ("a secret", ".env api/.env.local prod.env .ssh/id_ed25519 cert.P12 .aws/credentials"),
        ("a secret", "terraform.tfstate.backup config/master.key .streamlit/secrets.toml"),
        ("a lock file", "package-lock.json web/yarn.lock Cargo.lock go.sum"),
        ("an image", "logo.PNG icon.svg"),
        (None, ".env.example env.py environment.ts secrets.py lock.py id_rsa.pub credentials"),
    ],
)
def test_names_decide_what_is_left_out(reason, paths):
    assert {path: reason_from_name(path) for path in paths.split()} == dict.fromkeys(
        paths.split(), reason
    )


def test_a_private_key_is_told_from_code_that_mentions_one():
    header, body = "-----BEGIN RSA PRIVATE KEY-----", "Ab0+" * 16

    assert holds_private_key(f"{header}\nProc-Type: 4,ENCRYPTED\n\n{body}\n")
    assert holds_private_key(f'{{"private_key": "{header}\\n{body}"}}')
    assert not holds_private_key(f'if pem.startswith("{header}"):\n    load(pem)\n')
    assert not holds_private_key(f"-----BEGIN CERTIFICATE-----\n{body}\n")


@pytest.mark.parametrize("make", [commit, write_files])
def test_each_absence_is_explained(tmp_path, make):
    make(tmp_path, {**RULES, ".env": "A=1", "blob": bytes(range(256)), "node_modules/a/i.js": "x"})

    def why(path):
        return why_left_out(tmp_path, path, Settings())

    assert why("src/build/e.py") == "src/build/e.py is ignored by git (.gitignore:4: build/)"
    assert why("src/drop.tmp") == "src/drop.tmp is ignored by git (src/.gitignore:1: *.tmp)"
    assert why(".env") == ".env is skipped: a secret"
    assert "binary" in why("blob")
    assert "along with node_modules" in why("node_modules/a/i.js")
    assert why("src/keep.tmp") is None
    assert why("never/was.py") is None
