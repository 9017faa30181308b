"""Parsing in a child process.

Grammars are native code, and some crash or loop for ever on odd input: Python's on 400 levels of
indentation, Ruby's on a long heredoc name, Kotlin's on a file that ends inside an annotation. In
the worker, that would take every other file down too.
"""

import signal

from groundwell.text.child import ChildEndedError, Reply, run_in_child
from groundwell.text.chunking.code.outline import Definition, Outline

# Ordinary code parses at several megabytes a second; error recovery can take quadratic time.
_GRACE_SECONDS = 1
_SECONDS_PER_CHARACTER = 3e-6
_STALLED = "Parsing took too long, so the file is indexed as plain text."
_CRASHED = "The parser crashed on this file, so it is indexed as plain text."
_NOTES: dict[int, str] = {
    signal.SIGPROF: _STALLED,
    **dict.fromkeys((signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGILL), _CRASHED),
}


def outline_in_child(language: str, source: str) -> Outline:
    try:
        outline, _ = run_in_child(_parse, language, source, reuse=True)
    except ChildEndedError as error:
        if error.signal not in _NOTES:
            # Not the file's fault, so it must be tried again rather than stored without entities.
            raise
        return Outline(note=_NOTES[error.signal])
    outline["definitions"] = [
        Definition(**found | {"scope": tuple(found["scope"])}) for found in outline["definitions"]
    ]
    return Outline(**outline)


def _parse(language: str, source: str) -> Reply:
    from groundwell.text.chunking.code.definitions import read_outline
    from groundwell.text.chunking.code.languages import GRAMMARS
    from groundwell.text.chunking.code.syntax import parse

    grammar = GRAMMARS[language]
    # This timer counts CPU time, so a busy machine does not change the result. Its signal ends
    # the process even inside native code.
    signal.setitimer(signal.ITIMER_PROF, _GRACE_SECONDS + _SECONDS_PER_CHARACTER * len(source))
    root = parse(grammar.loader, source, grammar.repairs)
    signal.setitimer(signal.ITIMER_PROF, 0)
    return read_outline(grammar, root), ""
