"""A command's time, against a new Python process that only makes the command's HTTP call."""

import json
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial

from benchmarks.labelled import Json
from benchmarks.product import Product
from benchmarks.speed.results import Options, Result, Target
from benchmarks.speed.workshop import django_files, open_workshop
from benchmarks.turns import fastest
from groundwell.client import function_url
from groundwell.errors import GroundwellError

_WORDS = "validate a form field"
_BARE_SCRIPT = """
import sys, urllib.request
url, token, body = sys.argv[1:]
request = urllib.request.Request(url, body.encode(), {"Authorization": "Bearer " + token})
urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read()"""


def search_on_stack(options: Options) -> Result:
    """The command also checks the running stack, and finds the project in its database."""
    with open_workshop("none") as shop:
        project, stack = shop.new_scope("projects"), shop.product.command("up")
        shop.add_files(project, dict(list(django_files(options.cache).items())[::8]))
        shop.await_empty_queues()
        url = function_url(stack["apiUrl"], "assemble-context") + "/search"
        script = bare_script(url, stack["serviceKey"], {"projectId": project, "query": _WORDS})
        command = partial(run_command, shop.product, ["search", _WORDS])
        times = fastest({"script": script, "command": command})
    return Result(
        "`groundwell search` with the embedded stack up",
        [Target("command / script", times["command"] / times["script"], "<=", 3)],
        {name: {"bestMs": milliseconds} for name, milliseconds in times.items()},
    )


def bare_script(url: str, token: str, body: Json) -> Callable[[], object]:
    script = [sys.executable, "-c", _BARE_SCRIPT, url, token, json.dumps(body)]
    return partial(subprocess.run, script, check=True)


def run_command(product: Product, command: Sequence[str]) -> None:
    with product.start(*command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        _, errors = process.communicate()
    if process.returncode:
        raise GroundwellError(f"`groundwell {command[0]}` failed: {errors}")
