"""Plays Lambda's runtime: `python lambda_runtime.py TASK_ROOT RUNTIME_LIBRARIES`, with one event
on each line of stdin and one reply on each line of stdout."""

import importlib
import json
import sys

sys.path[:0] = sys.argv[1:]
handle = importlib.import_module("main").handle
for line in sys.stdin:
    print(json.dumps(handle(json.loads(line), None)), flush=True)
