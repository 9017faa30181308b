"""Files that were never stored, as the HTTP API tells of them."""

from tests.support.folders import write_files
from tests.support.projects import OWNER


def post(api, route, token=None, **fields):
    token = token or api.settings.service_key
    return api.post(f"assemble-context/{route}", fields, token).json()


def skipped(api, token=None, **fields):
    documents = post(api, "status", token, **fields)["documents"]
    return {each["path"]: each["reason"] for each in documents}


def test_only_the_service_key_is_told_and_the_notes_follow_the_folder(shell, shared_api, tmp_path):
    files = {"a.py": "a = 1", ".env": "A=1", ".gitignore": "build/", "build/deep/out.js": "x"}
    key = {"projectId": shell.json(f"index {write_files(tmp_path, files)}")["projectId"]}
    give_away = "update projects set owner_id = %s where id = %s"
    shared_api.database.execute(give_away, [OWNER, key["projectId"]])
    user = shared_api.token(OWNER)

    def why(path, token=None):
        return post(shared_api, "why", token, **key, query="a", path=path)["text"]

    assert skipped(shared_api, **key) == {".env": "a secret"}
    assert skipped(shared_api, **key, where={"path": "a.py"}) == {}
    assert why("./.env") == "./.env was left out: a secret"
    assert why("build/deep/out.js").endswith("left out along with build/: ignored by git")
    assert "is not in this project" in why("builder.js")

    assert post(shared_api, "status", user, **key)["total"] == 2
    assert "is not in this project" in why(".env", user)

    (tmp_path / ".env").unlink()
    shell.run(f"index {tmp_path}")
    assert skipped(shared_api, **key) == {}


def test_each_ingest_replaces_only_its_own_notes(shell, shared_api, tmp_path):
    write_files(tmp_path, {"one/a.png": "x", "one/a.md": "Fees.", "two/b.zip": "x"})
    for folder in ("one", "two"):
        report = shell.json(f"ingest {tmp_path / folder} --contract notes")
    key = {"contractId": report["contractId"]}
    assert skipped(shared_api, **key) == {"a.png": "an image", "b.zip": "a binary file"}

    (tmp_path / "one/a.png").unlink()
    shell.run(f"ingest {tmp_path / 'one'} --contract notes")
    assert skipped(shared_api, **key) == {"b.zip": "a binary file"}
