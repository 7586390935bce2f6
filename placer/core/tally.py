"""The account of a run: what was read, what was skipped, and why."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

EXAMPLES_PER_REASON = 3


def counted(count: int, noun: str) -> str:
    """Such as "1 photo" or "1,200 photos"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


@dataclass
class Tally:
    """Pass one to any verb, and read it afterwards. `on_progress` hears what is under way."""

    on_progress: Callable[[str], None] = lambda _: None
    read: Counter[str] = field(default_factory=Counter)
    dates: dict[str, tuple[datetime, datetime]] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)
    examples: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    notes: list[str] = field(default_factory=list)

    def count(self, kind: str, times: pl.Series) -> None:
        """Record one item of `kind` ("photos", "posts") for each of `times`, null or not."""
        self.read[kind] += len(times)
        span = [time for time in (times.min(), times.max()) if isinstance(time, datetime)]
        span += self.dates.get(kind, ())
        if span:
            self.dates[kind] = min(span), max(span)
        self.on_progress(f"Read {self.read[kind]:,} {kind}")

    def skip(self, reason: str, where: str = "", count: int = 1) -> None:
        """Record records, or values of them, that were left out. `where` is a file and line."""
        if count:
            self.skipped[reason] += count
            if where and len(self.examples[reason]) < EXAMPLES_PER_REASON:
                self.examples[reason].append(where)

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)

    def add(self, other: "Tally", role: str) -> None:
        """Take over another account. Its "photos" are counted apart, as "`role` photos"."""
        self.read.update({f"{role} {kind}": count for kind, count in other.read.items()})
        self.dates |= {f"{role} {kind}": span for kind, span in other.dates.items()}
        self.skipped.update(other.skipped)
        for reason, examples in other.examples.items():
            self.examples[reason] = [*self.examples[reason], *examples][:EXAMPLES_PER_REASON]
        for message in other.notes:
            self.note(message)

    def lines(self) -> list[str]:
        lines = []
        for kind, count in self.read.items():
            span = self.dates.get(kind)
            dated = f", dated {span[0]:%Y-%m-%d} to {span[1]:%Y-%m-%d}" if span else ""
            lines.append(f"Read {count:,} {kind.removesuffix('s') if count == 1 else kind}{dated}")
        for reason, count in self.skipped.most_common():
            examples = self.examples.get(reason, [])
            more = ", …" if count > len(examples) else ""
            where = f" ({', '.join(examples)}{more})" if examples else ""
            lines.append(f"Skipped {count:,}: {reason}{where}")
        return lines + self.notes
