"""Stands in for `tofu` where the order of a deploy's steps is tested, not the modules.

It keeps each workspace's last inputs as its state, and fails the apply whose number is in the
file `fail-at`."""

import json
import os
import sys
from pathlib import Path

SECRETS_VARIABLE = "TF_VAR_secrets"

command, workspace = sys.argv[1], os.environ.get("TF_WORKSPACE")
state, calls = Path(f"{workspace}.state"), Path("calls.jsonl")
if command == "version":
    print("OpenTofu v1.11.5")
elif command == "output":
    outputs = {}
    if state.exists():
        last = json.loads(state.read_text())
        served = last["environment"]["GROUNDWELL_SUPABASE_URL"]
        if not last.get("failed"):
            outputs["url"] = {"value": f"{served}/functions/v1/{workspace}"}
        outputs["target"] = {"value": f"{served} in {last['project']}/{last['region']}"}
    print(json.dumps(outputs))
elif command in ("plan", "apply"):
    (file,) = (word.partition("=")[2] for word in sys.argv if word.startswith("-var-file="))
    inputs = json.loads(Path(file).read_text())
    inputs |= {"secrets": json.loads(os.environ[SECRETS_VARIABLE]), "arguments": sys.argv[1:]}
    with calls.open("a") as log:
        print(json.dumps(inputs), file=log)
    fail_at = Path("fail-at")
    if fail_at.exists() and int(fail_at.read_text()) == len(calls.read_text().splitlines()):
        if not state.exists():
            state.write_text(json.dumps(inputs | {"failed": True}))
        sys.exit(f"Error: the cloud refused {inputs['secrets']}")
    if command == "apply":
        state.write_text(json.dumps(inputs))
