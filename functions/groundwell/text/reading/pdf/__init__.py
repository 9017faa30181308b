"""PDF: from glyphs to lines, columns, tables and paragraphs. `reader.py` is the way in."""
