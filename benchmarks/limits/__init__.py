"""The limits on files: what is over one is refused quickly, and what is just under is indexed."""
