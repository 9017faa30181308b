"""Runs OpenTofu in a deployment's folder, with a workspace for each function."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from groundwell.admin.cloud.catalog import Cloud, Function, Install
from groundwell.errors import GroundwellError
from groundwell.resources import resource_path
from groundwell.settings import PREFIX

_OLDEST = (1, 11)
_HINTS = {
    "UnreservedConcurrentExecution": "Raise the account's concurrency quota, or set "
    "GROUNDWELL_AWS_RESERVE_CONCURRENCY=false.",
    "already exist": "Another deployment has this name, or this one's state is elsewhere. Set "
    "GROUNDWELL_DEPLOY_NAME or GROUNDWELL_DEPLOY_FOLDER.",
    "credential": "Sign in as you would for the cloud's own command line, then run this again.",
}
_GENERAL_HINT = "Fix that and run this again: it goes on from where it stopped."


@dataclass(frozen=True)
class Tofu:
    program: Path
    folder: Path
    say: Callable[[str], None]

    @classmethod
    def prepare(
        cls, cloud: Cloud, folder: Path, install: Install, say: Callable[[str], None]
    ) -> Self:
        """Use the `tofu` on the PATH, which fetches its own provider, or install both. Other
        files in the folder stay, so that a user can add a backend or overrides."""
        for source in resource_path("infra", cloud.name).glob("*.tf"):
            shutil.copyfile(source, folder / source.name)
        # The version is pinned, and the registry's build has another checksum than conda-forge's.
        (folder / ".terraform.lock.hcl").unlink(missing_ok=True)
        options = []
        if (program := _usable_tofu()) is None:
            program, provider = install_toolchain(cloud, install)
            options = [f"-plugin-dir={_link_provider(provider, folder)}"]
        tofu = cls(program, folder, say)
        tofu.run("default", "init", "-input=false", *options)
        return tofu

    def outputs(self, function: Function) -> dict[str, str]:
        """Empty until the function has been deployed."""
        found = json.loads(self.run(function.name, "output", "-json"))
        return {name: output["value"] for name, output in found.items()}

    def apply(
        self,
        function: Function,
        variables: Mapping[str, object],
        secrets: Mapping[str, str],
        *,
        dry_run: bool,
    ) -> None:
        file = self.folder / f"{function.name}{'.dry-run' if dry_run else ''}.tfvars.json"
        file.write_text(json.dumps(variables, indent=2), encoding="utf-8")
        command = ["plan"] if dry_run else ["apply", "-auto-approve"]
        self.run(function.name, *command, "-input=false", f"-var-file={file.name}", secrets=secrets)

    def run(self, workspace: str, *arguments: str, secrets: Mapping[str, str] | None = None) -> str:
        """Return the standard output. That of a plan or an apply is also shown as it comes."""
        environment = {k: v for k, v in os.environ.items() if not k.startswith(PREFIX)}
        environment |= {"TF_WORKSPACE": workspace, "TF_IN_AUTOMATION": "1"}
        if secrets is not None:
            # Not an argument, which every user of this machine could read, and not a file.
            environment["TF_VAR_secrets"] = _as_hcl(secrets)
        lines = []
        with (
            tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors,
            subprocess.Popen(
                [self.program, *arguments, "-no-color"],
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                encoding="utf-8",
                errors="replace",
            ) as process,
        ):
            try:
                for line in process.stdout or ():
                    lines.append(line)
                    if arguments[0] in ("plan", "apply"):
                        self.say(line.rstrip())
            except KeyboardInterrupt:
                # It has had the same signal, and needs its output open while it saves the state.
                process.communicate()
                raise
            if process.wait():
                errors.seek(0)
                raise _failure(arguments[0], errors.read() or "".join(lines), secrets or {})
        return "".join(lines)


def install_toolchain(cloud: Cloud, install: Install) -> tuple[Path, Path]:
    """The `tofu` program, and the folder of the cloud's provider."""
    release = ".".join(map(str, _OLDEST))
    program = install(f"OpenTofu {release}", [f"opentofu {release}.*"]) / "bin" / "tofu"
    package, version = f"terraform-provider-{cloud.provider}", cloud.provider_version
    prefix = install(f"{package} {version}", [f"{package} =={version}"])
    (provider,) = prefix.glob(f"plugins/*/hashicorp/{cloud.provider}/{version}/*_*")
    return program, provider


def _usable_tofu() -> Path | None:
    if found := shutil.which("tofu"):
        said = subprocess.run([found, "version"], capture_output=True, text=True, check=False)
        version = re.search(r"v(\d+)\.(\d+)", said.stdout)
        if version and (int(version[1]), int(version[2])) >= _OLDEST:
            return Path(found).absolute()
    return None


def _link_provider(installed: Path, folder: Path) -> Path:
    """Conda files a provider under Terraform's registry, so link it under OpenTofu's name."""
    plugins = folder / "plugins"
    shutil.rmtree(plugins, ignore_errors=True)
    linked = plugins.joinpath("registry.opentofu.org", *installed.parts[-4:])
    linked.mkdir(parents=True)
    for file in installed.iterdir():
        (linked / file.name).symlink_to(file)
    return plugins


def _as_hcl(values: Mapping[str, str]) -> str:
    # JSON is valid HCL, except that HCL would expand these two in a string.
    return json.dumps(values, ensure_ascii=False).replace("${", "$${").replace("%{", "%%{")


def _failure(command: str, said: str, secrets: Mapping[str, str]) -> GroundwellError:
    for secret in secrets.values():
        said = said.replace(secret, "(hidden)")
    hint = next((hint for sign, hint in _HINTS.items() if sign in said), _GENERAL_HINT)
    return GroundwellError(
        f"`tofu {command}` failed:\n{said.strip()[-3000:]}", hint, code="deploy_failed"
    )
