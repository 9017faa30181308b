"""Runs an unpacked bundle in an environment that holds nothing else, and gives its URL."""

import json
import subprocess
import threading
import zipfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import uv
from werkzeug import Request, Response

from groundwell.admin.cloud.catalog import PYTHON_VERSION
from groundwell.local.binaries import ensure_installed
from groundwell.local.functions import direct_client
from groundwell.local.ports import free_port
from groundwell.local.web import WebServer
from groundwell.resources import resource_path
from tests.support.api import wait_for
from tests.support.clouds.aws import reply_body, url_event


def cloud_python():
    return (
        ensure_installed(f"Python {PYTHON_VERSION}", [f"python {PYTHON_VERSION}.*"]) / "bin/python"
    )


def run_uv(*arguments):
    subprocess.run([uv.find_uv_bin(), "--quiet", *arguments], check=True)


def install_boto3(folder):
    """What Lambda's runtime brings."""
    pins = resource_path("requirements", "dev.txt")
    run_uv("pip", "install", "--python", cloud_python(), "--target", folder, "-c", pins, "boto3")
    return folder


@contextmanager
def on_cloud_run(bundle, folder, variables):
    """Install requirements.txt, as Cloud Build would, and start functions-framework."""
    source, environment = _unpack(bundle, folder / "source"), folder / "environment"
    run_uv("venv", "--python", cloud_python(), environment)
    run_uv(
        "pip", "install", "--python", environment, "--no-deps", "-r", source / "requirements.txt"
    )
    run_uv("pip", "check", "--python", environment)
    port = str(free_port())
    command = [environment / "bin/functions-framework", "--target", "handle"]
    with _running([*command, "--host", "127.0.0.1", "--port", port], source, variables) as process:

        def is_listening():
            assert process.poll() is None
            with suppress(httpx.ConnectError):
                return direct_client().options(f"http://127.0.0.1:{port}", timeout=120)

        wait_for(is_listening, 120)
        yield f"http://127.0.0.1:{port}"


@contextmanager
def on_lambda(bundle, folder, variables, runtime_libraries):
    """One warm instance, behind a server that turns requests into function URL events."""
    task = _unpack(bundle, folder / "task")
    runtime = Path(__file__).with_name("lambda_runtime.py")
    command = [cloud_python(), "-I", "-S", runtime, task, runtime_libraries]
    one_at_a_time, stopping = threading.Lock(), threading.Event()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with _running(command, task, variables, **pipes) as process:

        @Request.application
        def function_url(request):
            event = url_event(request.path, request.get_data(), dict(request.headers))
            with one_at_a_time:
                if stopping.is_set():
                    return Response(status=503)
                print(json.dumps(event), file=process.stdin, flush=True)
                reply = json.loads(process.stdout.readline())
            return Response(reply_body(reply), reply["statusCode"], reply["headers"])

        with closing(WebServer(function_url, threads=8)) as server:
            try:
                yield server.url
            finally:
                stopping.set()
                with one_at_a_time:
                    process.stdin.close()


def _unpack(bundle, folder):
    with zipfile.ZipFile(bundle) as archive:
        archive.extractall(folder)
    return folder


@contextmanager
def _running(command, folder, variables, **options):
    with subprocess.Popen(command, cwd=folder, env=variables, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
