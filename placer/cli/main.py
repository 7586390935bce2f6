"""The entry point of `placer`. It imports little, so that it is in charge of signals early."""

import gc

from placer.cli.signals import interrupt_waits, stopping_cleanly


def main(arguments: list[str] | None = None) -> None:
    """Run the process's command line. With `arguments`, run those and leave signals alone."""
    if arguments is not None:
        from placer.cli.app import run

        return run(arguments)
    with stopping_cleanly():
        from placer.cli.app import run

        interrupt_waits()
        gc.freeze()  # What is imported stays, so the collector need not search it, even at exit.
        return run(None)
