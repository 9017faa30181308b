"""The workers' job: claim, read, chunk, commit, embed."""
