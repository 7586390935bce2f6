"""The commands of `placer`, and how their failures are reported."""

import io
import os
import sys
from typing import Annotated, NoReturn

import typer

from placer.cli.apply import apply, undo
from placer.cli.console import say
from placer.cli.download import download
from placer.cli.evaluate import evaluate
from placer.cli.fit import fit
from placer.cli.index import delete, index, rollback
from placer.cli.inspect import info, term
from placer.cli.kibana import kibana
from placer.cli.place import explain, place
from placer.cli.review import review
from placer.cli.serve import serve
from placer.cli.split import split
from placer.cli.tune import tune
from placer.core.scratch import remove_abandoned
from placer.errors import PlacerError, UsageError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(review)
app.command()(place)
app.command()(explain)
app.command()(apply)
app.command()(undo)
app.command()(download)
app.command()(index)
app.command()(rollback)
app.command()(delete)
app.command()(term)
app.command()(info)
app.command()(serve)
app.command()(kibana)
app.command()(evaluate)
app.command()(split)
app.command()(tune)
app.command()(fit)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"placer {version('photo-placer')}")
        raise typer.Exit


@app.callback()
def _placer(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Work out where a photo was taken from its words."""


def run(arguments: list[str] | None) -> None:
    """Run one command line, by default the process's own, and exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # Whatever the locale says.
    try:
        _refuse_undecodable(sys.argv[1:] if arguments is None else arguments)
        remove_abandoned()
        app(arguments, prog_name="placer")
    except PlacerError as error:
        _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _fail(
            f"{where}{error.strerror or error}: check the path, its permissions and free space", 1
        )


def _refuse_undecodable(arguments: list[str]) -> None:
    for number, argument in enumerate(arguments, 1):
        try:
            argument.encode()
        except UnicodeEncodeError:
            # A URL is not shown, as it may hold a password.
            shown = "a URL" if "://" in argument else repr(os.fsencode(argument))[1:]
            raise UsageError(
                f"argument {number} ({shown}) is not UTF-8: rename the file, or set the terminal "
                "to UTF-8"
            ) from None


def _fail(message: str, exit_code: int) -> NoReturn:
    say(f"placer: {message}")
    sys.exit(exit_code)
