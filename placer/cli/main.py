"""The entry point of `placer`. It imports little, so that it is in charge of signals early."""

import gc
import sys

from placer.cli.signals import interrupt_waits, stopping_cleanly


def main(arguments: list[str] | None = None) -> None:
    """Run the process's command line. With `arguments`, run those and leave signals alone."""
    if arguments is not None:
        from placer.cli.app import make_app, run

        return run(make_app(arguments), arguments)
    with stopping_cleanly():
        gc.disable()  # What is imported stays, so the collector need not search it, even at exit.
        from placer.cli.app import make_app, run

        app = make_app(sys.argv[1:])
        interrupt_waits()
        gc.freeze()
        gc.enable()
        return run(app, None)
