"""SQL, statement by statement.

No tree-sitter grammar copes with procedural bodies, and a full parser must be told the dialect,
which a file does not state.
"""

from groundwell.text.chunking.code.sql.definitions import read_sql

__all__ = ["read_sql"]
