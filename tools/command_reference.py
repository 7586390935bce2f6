"""Write docs/commands.md from the commands' own help: python -m tools.command_reference"""

from pathlib import Path
from typing import Any

from typer.main import get_command

from placer.cli.app import make_app

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
INTRODUCTION = """# Commands

Made from `placer COMMAND --help` by `python -m tools.command_reference`.

Results go to standard output, and progress and counts to standard error. The exit code is 0 on
success, 1 on a failure and 2 on wrong usage. `PLACER_INDEX` stands in for `--index`. A
`--settings` file is flat TOML, with `_` for `-` in the options' names, and may name a `method`.
"""


def reference() -> str:
    group: Any = get_command(make_app())
    sections = [INTRODUCTION]
    for name, command in group.commands.items():
        context = command.context_class(command, info_name=f"placer {name}", terminal_width=100)
        sections.append(f"## placer {name}\n\n```text\n{command.get_help(context)}\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
