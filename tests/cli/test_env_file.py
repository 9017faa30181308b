import os
from unittest import mock

import pytest

from groundwell.cli.env_file import load_env_file
from tests.support.commands import Shell


@pytest.mark.parametrize(
    "line", ["--env-file {} status", "status --env-file {}", "status --env-file={}"]
)
def test_the_option_goes_before_or_after_the_command(tmp_path, line):
    file = tmp_path / ".env"
    file.write_text(f"GROUNDWELL_HOME={tmp_path}/file\n")
    assert Shell().json(line.format(file))["home"] == f"{tmp_path}/file"
    assert Shell(home=tmp_path / "shell").json(line.format(file))["home"] == f"{tmp_path}/shell"


def test_values_are_taken_as_written_and_other_programs_variables_are_not(tmp_path):
    file = tmp_path / ".env"
    lines = ["\ufeffexport GROUNDWELL_MCP_TOKEN='a${b} #c'", "# A comment", "OPENAI_API_KEY=fake"]
    file.write_text("\r\n".join(lines), encoding="utf-8")
    with mock.patch.dict(os.environ, clear=True):
        load_env_file(file)
        assert dict(os.environ) == {"GROUNDWELL_MCP_TOKEN": "a${b} #c"}


@pytest.mark.parametrize(
    ("content", "said"),
    [(None, "No such file"), (b"SUPABASE_URL=x", "holds no settings"), (b"\xff\xfeG", "not UTF-8")],
)
def test_a_file_that_gives_no_settings_is_an_error(tmp_path, content, said):
    file = tmp_path / ".env"
    if content:
        file.write_bytes(content)
    assert said in Shell(home=tmp_path).error(f"status --env-file {file}")["message"]
