"""Whether chat sends no passages when a set cannot answer. A model wrote the `.txt` questions."""
