"""Runs placer in its own process, under a mishap: `python -m tests.pictures.mishap NAME ...`."""

import importlib
import itertools
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from placer.applying.apply import apply
from placer.applying.settings import Applying
from placer.applying.undo import undo
from placer.cli.main import main
from placer.errors import PlacerError
from tests.pictures.library import results, tree

NOBODY = 65534
FILE_EVENTS = {"open", "os.rename", "os.remove", "os.utime", "os.chmod", "os.mkdir"}


def kill(step, *arguments):
    """SIGKILL just before that step on a file. With step 0, print how many there are."""
    steps = itertools.count(1)
    folders = os.environ["PLACER_STATE"], os.environ["LIBRARY"]

    def watch(event, details):
        is_step = event in FILE_EVENTS and str(details[0]).startswith(folders)
        if is_step and next(steps) == int(step):
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    try:
        main(list(arguments))
    finally:
        print(next(steps) - 1)


def at_swap(name, *arguments):
    """Send a signal just as the first finished file would take its place in the library."""
    swaps = itertools.count()

    def watch(event, details):
        is_swap = event == "os.rename" and str(details[0]).startswith(os.environ["LIBRARY"])
        if is_swap and not next(swaps):
            os.kill(os.getpid(), signal.Signals[name])

    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    sys.addaudithook(watch)
    main(list(arguments))


def limit(size, *arguments):
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(size), int(size)))
    main(list(arguments))


def nobody(table, *arguments):
    # Every module is loaded while this process may still read it.
    importlib.import_module("placer.cli.app").make_app()
    apply(table)
    if os.geteuid() == 0:
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    main(list(arguments))


def full(source, disk, which, mode):
    """In a mount namespace of its own: put the library, the journal or both on a tiny disk."""
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tiny", disk], check=True)
    library = Path(source if which == "journal" else shutil.copytree(source, f"{disk}/library"))
    if which != "library":
        os.environ["PLACER_STATE"] = f"{disk}/state"
    before = tree(library)
    free = shutil.disk_usage(disk).free
    Path(disk, "filler").write_bytes(bytes(free - 10 * 4096))
    try:
        apply(
            results(*library.rglob("*.jpg")), write=True, settings=Applying(embed=mode == "embed")
        )
    except PlacerError as error:
        print(error)
    print("changed" if tree(library) != before else "unchanged")
    if tree(library) != before:
        undo()
    print("original" if tree(library) == before else "different")


def plain(*arguments):
    main(list(arguments))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
