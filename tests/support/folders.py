"""Folders and git repositories to index."""

import os
import subprocess


def write_files(folder, files):
    """`files` maps paths to text or bytes. Returns the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def git(folder, *arguments):
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=Tests", "-c", "user.email=tests@example.invalid"]
    command = ["git", "-C", folder, *identity, *arguments]
    subprocess.run(command, env=environment, check=True, capture_output=True)


def commit(folder, files):
    """Write the files and commit everything, in a new repository if the folder is not one."""
    write_files(folder, files)
    git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--message=Change")
    return folder
