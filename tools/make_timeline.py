"""Write an invented Google Timeline Records.json, for benchmarks.

    python tools/make_timeline.py 2000000 Records.json

A phone wanders around one town, and a tablet stays at home. The layout is Takeout's: indented,
with a guess at the activity on every fourth record.
"""

import argparse
import math
import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

HOME_E7 = (479_959_000, 78_522_000)
START, YEARS = datetime(2014, 1, 1), 10
PHONE, TABLET = 1_234_567_890, -987_654_321

RECORD = """{{
    "latitudeE7": {lat},
    "longitudeE7": {lon},
    "accuracy": {accuracy},{activity}
    "source": "WIFI",
    "deviceTag": {device},
    "timestamp": "{time}"
  }}"""
ACTIVITY = """
    "activity": [{{
      "activity": [{{
        "type": "STILL",
        "confidence": 90
      }}, {{
        "type": "ON_FOOT",
        "confidence": 10
      }}],
      "timestamp": "{time}"
    }}],"""


def records(count: int) -> Iterator[str]:
    chance = random.Random(0)
    step = timedelta(days=365 * YEARS) / max(count, 1)
    for number in range(count):
        moment = START + number * step
        time = moment.isoformat(timespec="milliseconds") + "Z"
        is_tablet = number % 10 == 9
        # Each day is one walk out and back, in another direction.
        reach = (
            0 if is_tablet else 3e5 * math.sin(math.pi * (moment.hour * 60 + moment.minute) / 1440)
        )
        yield RECORD.format(
            lat=HOME_E7[0] + round(reach * math.sin(moment.toordinal()) + chance.gauss(0, 1000)),
            lon=HOME_E7[1] + round(reach * math.cos(moment.toordinal()) + chance.gauss(0, 1000)),
            accuracy=chance.randint(5, 60),
            activity="" if number % 4 else ACTIVITY.format(time=time),
            device=TABLET if is_tablet else PHONE,
            time=time,
        )


def write_timeline(path: Path, count: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write('{\n  "locations": [')
        for number, record in enumerate(records(count)):
            file.write(", " * bool(number) + record)
        file.write("]\n}\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write an invented Records.json.")
    parser.add_argument("fixes", type=int)
    parser.add_argument("path", type=Path)
    arguments = parser.parse_args()
    write_timeline(arguments.path, arguments.fixes)
