"""`scripts/references`."""

from reference_docs import current_references
from reference_docs.schema import SCHEMA_DUMP, fresh_database, schema_dump

for path, text in current_references().items():
    path.write_text(text, encoding="utf-8")
with fresh_database() as database:
    SCHEMA_DUMP.write_text(schema_dump(database), encoding="utf-8")
