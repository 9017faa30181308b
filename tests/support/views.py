"""Makes a few rows take the path of a large view, which would otherwise need thousands."""


def shrink_small_views(database, size=3):
    """From now on, a caller with more than `size` rows or chunks has a large view."""
    database.execute(
        f"""create or replace function groundwell.small_view_size() returns integer
        language sql immutable as 'select {size}'"""
    )
