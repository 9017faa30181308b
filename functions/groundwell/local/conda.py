"""`python -m groundwell.local.conda PREFIX SPEC...` installs, printing `DONE TOTAL` lines."""

import asyncio
import os
import sys
import tempfile
import threading
from pathlib import Path

import rattler


class _Counter(rattler.InstallerReporter):
    """Prints the progress after each package is linked, and ignores the other events."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._done = 0
        self._lock = threading.Lock()

    def on_link_complete(self, index: int) -> None:
        with self._lock:
            self._done += 1
            print(self._done, self._total, flush=True)


async def _install(prefix: Path, specs: list[str]) -> None:
    with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=Path(downloads, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            prefix,
            cache_dir=Path(downloads, "packages"),
            execute_link_scripts=False,
            show_progress=False,
            reporter=_Counter(len(records)),  # type: ignore[abstract]
        )


if __name__ == "__main__":
    asyncio.run(_install(Path(sys.argv[1]), sys.argv[2:]))
    # Exit without cleanup, because Rattler's threads can crash an interpreter that is shutting
    # down.
    os._exit(0)
