from collections import Counter
from typing import get_args

import pytest

from groundwell.text.chunking.code.languages import GRAMMARS
from groundwell.text.languages import LANGUAGES
from groundwell.text.roles import Role


@pytest.mark.parametrize("column", ["name", "suffixes", "file_names", "interpreters"])
def test_no_two_languages_claim_the_same_files(column):
    claims = Counter(word for row in LANGUAGES for word in getattr(row, column).split())
    assert [word for word, count in claims.items() if count > 1] == []


def test_every_grammar_belongs_to_a_language():
    # TypeScript has a second grammar for files with JSX.
    assert set(GRAMMARS) - {row.name for row in LANGUAGES} == {"tsx"}


def test_search_has_a_weight_for_every_role(database):
    assert set(database.value("select groundwell.role_weights('')")) == set(get_args(Role))
