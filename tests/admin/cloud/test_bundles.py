"""Each bundle holds only what its function needs, and that is enough to serve."""

import functools
import json
import platform
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib import metadata
from uuid import uuid4

import grimp
import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.utils import canonicalize_name

from groundwell import Client
from groundwell.admin.cloud.bundles import requirements_of
from groundwell.admin.cloud.catalog import AWS, FUNCTIONS, GCP
from groundwell.admin.cloud.variables import environment_of, secrets_of
from groundwell.resources import resource_path
from groundwell.settings import MEGABYTE, Settings
from tests.support.clouds.runners import install_boto3, on_cloud_run, on_lambda
from tests.support.commands import Shell
from tests.support.documents import make_docx, make_pdf, word_paragraph
from tests.support.providers import FakeGemini, FakeOpenAI, Turn

pytestmark = pytest.mark.deployment

CLOUDS = {"gcp": GCP, "aws": AWS}
NEVER = {"numpy", "onnxruntime", "psycopg", "py-rattler", "typer", "mcp", "huggingface-hub", "uv"}
providers = functools.cache(metadata.packages_distributions)
PARSERS = {"lxml", "openpyxl", "pypdfium2", "striprtf"}
# Modules that a function's code names, on paths that only other functions take.
OTHER_FUNCTIONS_PATHS = {
    "code-indexer": ["text.reading.reader"],
    "knowledge-ingest": ["text.chunking.code"],
    "assemble-context": [],
    "agent-handler": [],
}


@pytest.fixture(scope="module", params=CLOUDS)
def cloud(request):
    return request.param


@pytest.fixture(scope="module")
def bundles(cloud, tmp_path_factory):
    return Shell().json(f"bundle {cloud} --output {tmp_path_factory.mktemp(cloud)}")


def files_in(bundle):
    with zipfile.ZipFile(bundle["path"]) as archive:
        return archive.namelist()


def packages_of(function, cloud):
    return {pin.partition("==")[0] for pin in requirements_of(function, CLOUDS[cloud])}


def test_a_bundle_has_the_versions_that_the_tests_run_on_and_no_others_packages(cloud):
    tested = {pin.split()[0] for pin in resource_path("requirements/dev.txt").open()}
    for function in FUNCTIONS:
        assert {pin.split()[0] for pin in requirements_of(function, CLOUDS[cloud])} <= tested
        packages = packages_of(function, cloud)
        assert not packages & NEVER
        assert ("tree-sitter" in packages) == (function.name == "code-indexer")
        assert packages & PARSERS == (PARSERS if function.name == "knowledge-ingest" else set())


def test_the_code_indexer_has_every_grammar():
    runtime = {pin.partition("==")[0] for pin in resource_path("requirements/runtime.txt").open()}
    grammars = {name for name in runtime if name.startswith("tree-sitter-")}
    assert len(grammars) > 10
    assert grammars <= packages_of(FUNCTIONS[0], "gcp")


def test_a_bundle_has_only_the_folders_that_functions_run(bundles):
    for bundle in bundles.values():
        ours = [name.split("/") for name in files_in(bundle) if name.startswith("groundwell/")]
        folders = {parts[1] for parts in ours if len(parts) > 2} - {"__pycache__"}
        assert folders == {"api", "engine", "http", "text"}


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.name)
def test_even_an_import_on_a_rare_path_has_its_package(cloud, function):
    graph = grimp.build_graph("groundwell", include_external_packages=True, cache_dir=None)
    local_models = ["engine.models.local", "engine.models.rerankers.local"]
    for name in [*local_models, *OTHER_FUNCTIONS_PATHS[function.name]]:
        for module in {f"groundwell.{name}", *graph.find_descendants(f"groundwell.{name}")}:
            graph.remove_module(module)
    entries = [function.module, *["groundwell.http.aws_lambda"] * (cloud == "aws")]
    imported = {m.partition(".")[0] for e in entries for m in graph.find_upstream_modules(e)}
    brought = {"groundwell", *sys.stdlib_module_names, *(["boto3", "botocore"] * (cloud == "aws"))}
    packages = packages_of(function, cloud)
    assert "supabase" in imported
    for module in imported - brought:
        assert packages & set(map(canonicalize_name, providers()[module])), module


def test_a_bundle_fits_lambdas_limits_and_holds_nothing_of_this_machine(cloud, bundles):
    for bundle in bundles.values():
        with zipfile.ZipFile(bundle["path"]) as archive:
            assert sum(entry.compress_size for entry in archive.filelist) < 48 * MEGABYTE
            assert sum(entry.file_size for entry in archive.filelist) < 250 * MEGABYTE
        names = files_in(bundle)
        built = [name for name in names if ".cpython-" in name]
        assert bool(built) == (cloud == "aws")
        assert all(name.endswith(("-313.pyc", "-313-x86_64-linux-gnu.so")) for name in built)


def test_one_function_built_alone_from_a_wheel_has_the_same_bytes(cloud, bundles, tmp_path):
    [wheel] = WheelBuilder(str(resource_path())).build(directory=tmp_path, versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    assert (tmp_path / "site/groundwell/_bundled/infra" / cloud / "main.tf").exists()
    # `-m` puts the working folder first, so this runs the wheel's copy.
    command = [sys.executable, "-m", "groundwell", "bundle", cloud, "agent-handler", "--json"]
    built = json.loads(subprocess.check_output(command, cwd=tmp_path / "site"))
    assert built.keys() == {"agent-handler"}
    assert built["agent-handler"]["sha256"] == bundles["agent-handler"]["sha256"]


def start_all(stack, cloud, bundles, settings, signing_secret, aws, folder):
    """Each function with just the variables and keys that a deploy would give it."""
    runtime = install_boto3(folder / "runtime") if cloud == "aws" else None

    def start(function):
        bundle, own = bundles[function.name]["path"], folder / function.name
        variables, keys = environment_of(settings), secrets_of(function, settings, signing_secret)
        if cloud == "gcp":
            return stack.enter_context(on_cloud_run(bundle, own, variables | keys))
        variables |= {"SECRET_ARN": aws.store_secret(uuid4().hex, keys), **aws.environment}
        return stack.enter_context(on_lambda(bundle, own, variables, runtime))

    with ThreadPoolExecutor(2) as pool:
        return dict(zip((each.name for each in FUNCTIONS), pool.map(start, FUNCTIONS), strict=True))


@pytest.mark.timeout(900)
def test_each_bundle_installed_alone_serves_real_requests(cloud, bundles, api, aws, tmp_path):
    if cloud == "aws" and (sys.platform, platform.machine()) != ("linux", "x86_64"):
        pytest.skip("Lambda's wheels run only on Linux for x86-64.")
    database, owner = api.database, uuid4()
    with FakeGemini() as gemini, FakeOpenAI() as openai, ExitStack() as stack:
        keys = {"anon_key": api.anon_key, "service_key": api.service_key}
        settings = Settings(supabase_url=api.url, **keys, **gemini.settings, **openai.settings)
        urls = start_all(stack, cloud, bundles, settings, api.keys.signing_secret, aws, tmp_path)
        api.stop_functions()
        database.execute("select groundwell.set_worker_url('code', %s)", [urls["code-indexer"]])
        database.execute(
            "select groundwell.set_worker_url('knowledge', %s)", [urls["knowledge-ingest"]]
        )
        api.set_model(gemini.spec, "code")
        api.set_model(openai.spec, "knowledge")
        project = database.value(
            "insert into projects (name, owner_id) values ('p', %s) returning id::text", [owner]
        )
        database.execute(
            "insert into project_files (project_id, path, content) values (%s, 'tax.py', %s)",
            [project, "def invoice_total(lines):\n    return sum(lines)\n"],
        )
        contract = database.value("insert into contracts (name) values ('c') returning id::text")
        for path, content in {
            "fees.pdf": make_pdf("The retainer renews in March."),
            "plan.docx": make_docx(word_paragraph("The launch moves to Lisbon.")),
        }.items():
            database.execute(
                """insert into compass_uploads (contract_id, path, source_type, content)
                   values (%s, %s, 'note', %s)""",
                [contract, path, content],
            )
        api.wait_until_idle(300)

        functions_url = ",".join(f"{name}={url}" for name, url in urls.items())
        user = stack.enter_context(Client(functions_url, api.token(owner)))
        service = stack.enter_context(Client(functions_url, api.service_key))
        for query, path in [("retainer renews", "fees.pdf"), ("launch Lisbon", "plan.docx")]:
            found = service.search(query, contract_id=contract, mode="vector")
            assert (found.hits[0].path, found.freshness.fresh) == (path, True)
        assert user.search("retainer", contract_id=contract).hits == []
        assert "invoice_total" in database.column("select name from groundwell.entities")

        gemini.say(Turn("It sums the lines [1]."))
        *_, done = user.ask_stream("How is an invoice totalled?", project_id=project)
        assert [citation.path for citation in done.reply.citations] == ["tax.py"]

        api.set_model(None, "code")
        api.set_model("local:Xenova/all-MiniLM-L6-v2@384", "code")
        degraded = user.search("invoice", project_id=project)
        assert degraded.hits[0].path == "tax.py"
        assert "which a deployed function lacks" in degraded.freshness.degraded
