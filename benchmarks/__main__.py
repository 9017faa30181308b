"""`scripts/bench`."""

import sys

import typer

from benchmarks import baseline, docstrings, encoder, entities, fuzz, load, quality, tiers
from benchmarks.catalogue import page
from benchmarks.code_tools import command as code_tools
from benchmarks.faults import command as faults
from benchmarks.limits import command as limits
from benchmarks.llama_cpp import command as llama_cpp
from benchmarks.relevance import command as relevance
from benchmarks.speed import command as speed
from groundwell.errors import GroundwellError

app = typer.Typer(help="Measure Groundwell.", no_args_is_help=True, add_completion=False)
app.command("quality")(quality.run)
app.command("page")(page.run)
app.command("relevance")(relevance.run)
app.command("baseline")(baseline.run)
app.command("docstrings")(docstrings.run)
app.command("encoder")(encoder.run)
app.command("entities")(entities.run)
app.command("tiers")(tiers.run)
app.add_typer(code_tools.app, name="code-tools")
app.command("speed")(speed.run)
app.command("faults")(faults.run)
app.command("fuzz")(fuzz.run)
app.command("limits")(limits.run)
app.command("load")(load.run)
app.command("llama-cpp")(llama_cpp.run)

if __name__ == "__main__":
    try:
        app(prog_name="scripts/bench")
    except GroundwellError as error:
        sys.exit(f"Error: {error}")
