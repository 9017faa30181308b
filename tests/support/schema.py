"""Whole-schema comparisons through pg_dump, and small releases of SQL to upgrade between."""

import subprocess


def run_client(database, program, *arguments, role="postgres", **options):
    url = database.cluster.url(role, database.name)
    command = [database.cluster.programs / program, f"--dbname={url}", *arguments]
    done = subprocess.run(command, env={}, capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def schema_of(database, *options):
    """Every definition, owner, grant and comment, as lines."""
    dump = run_client(
        database, "pg_dump", "--schema-only", *options, role="supabase_admin"
    ).decode()
    return [line for line in dump.splitlines() if not line.startswith(("\\restrict", "\\unre"))]


def write_release(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    routines = sorted(path.name for path in root.glob("routines/*.sql"))
    (root / "routines").mkdir(exist_ok=True)
    (root / "routines/order.txt").write_text("\n".join(routines))
    return root
