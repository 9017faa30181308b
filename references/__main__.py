"""`scripts/references`."""

from references import current_references

for path, text in current_references().items():
    path.write_text(text, encoding="utf-8")
