"""Ctrl-C, SIGTERM and SIGHUP end a command quietly, after its clean-up has run."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Timer

_STOPS = [stop for stop in signal.Signals if stop.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_RETRY_SECONDS = 0.05  # Long enough for a finaliser or a callback to return.


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Each signal raises KeyboardInterrupt, and the exit code is 128 plus the signal's number."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    def retry(lost: "sys.UnraisableHookArgs") -> None:
        # Python drops an exception that is raised in a finaliser or in a callback from C.
        if not received:
            sys.__unraisablehook__(lost)
        elif lost.exc_type is KeyboardInterrupt:
            Timer(_RETRY_SECONDS, signal.raise_signal, received[:1]).start()

    # A signal that is ignored, as under nohup, stays ignored.
    stops = [stop for stop in _STOPS if signal.getsignal(stop) != signal.SIG_IGN]
    sys.unraisablehook = retry
    try:
        for stop in stops:
            signal.signal(stop, interrupt)
        yield
    except KeyboardInterrupt:  # polars raises its own.
        received.append(signal.SIGINT)
    except BaseException:
        # A library that is interrupted may report something else, such as an ImportError.
        if not received:
            raise
    finally:
        for stop in stops:
            signal.signal(stop, signal.SIG_DFL)
    if received:
        sys.exit(128 + received[0])


def interrupt_waits() -> None:
    """Let Ctrl-C end a wait for a pipe or a server. Importing polars makes such waits resume."""
    if sys.platform != "win32":
        signal.siginterrupt(signal.SIGINT, True)
