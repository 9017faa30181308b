"""`--env-file`."""

import os
from pathlib import Path

from groundwell.errors import ConfigurationError

OPTION = "--env-file"


def load_env_file(path: Path) -> None:
    """Only our settings are taken, since the file may be the app's own. The environment wins."""
    from dotenv import dotenv_values

    from groundwell.settings import PREFIX

    try:
        with path.expanduser().open(encoding="utf-8-sig") as file:
            # Without interpolation, a password may hold `${`.
            values = dotenv_values(stream=file, interpolate=False)
    except (OSError, UnicodeError) as error:
        reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise ConfigurationError(
            f"{path} cannot be read: {reason}.", f"Give {OPTION} a file of NAME=VALUE lines."
        ) from error
    ours = {name: value for name, value in values.items() if name.startswith(PREFIX) and value}
    if not ours:
        raise ConfigurationError(
            f"{path} holds no settings.", f"Each name starts with {PREFIX}, as in {PREFIX}ANON_KEY."
        )
    os.environ.update({name: value for name, value in ours.items() if not os.environ.get(name)})


def with_env_file_first(arguments: list[str]) -> list[str]:
    """The option belongs to the whole program, but people also type it after a command."""
    for place, word in enumerate(arguments):
        if word == "--":
            break
        if word.partition("=")[0] == OPTION:
            end = place + (2 if word == OPTION else 1)
            if end <= len(arguments):
                return [*arguments[place:end], *arguments[:place], *arguments[end:]]
    return arguments
