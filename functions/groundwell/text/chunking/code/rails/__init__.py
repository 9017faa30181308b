"""The routes and the schema of a Rails app, which are written as Ruby calls."""
