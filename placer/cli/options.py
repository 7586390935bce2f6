"""Options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import typer

from placer.engines.elastic.cluster import Cluster
from placer.errors import UsageError
from placer.indexing.settings import IndexSettings
from placer.methods.contract import Method
from placer.methods.registry import DEFAULT_METHOD, METHODS, make_method
from placer.parameters import Parameters, read_toml, refuse_unknown
from placer.readers.options import Reading

Command = Callable[..., None]

_INDEX = typer.Option(
    "--index",
    envvar="PLACER_INDEX",
    metavar="LOCATION",
    help="A folder, or a URL such as http://localhost:9200/flickr.",
)
Index = Annotated[str, _INDEX]
OptionalIndex = Annotated[str | None, _INDEX]
Posts = Annotated[
    list[Path] | None, typer.Option("--posts", help="A post archive or table. Repeats.")
]
Library = Annotated[
    bool | None,
    typer.Option(
        help="Let the same camera's other photos speak. Default: on for folders and exports.",
        show_default=False,
    ),
]
MethodName = Annotated[
    str | None,
    typer.Option("--method", metavar="NAME", help="best (the default), hauff or serdyukov."),
]
_SettingsFile = Annotated[
    Path | None, typer.Option("--settings", help="A TOML file of parameters. Options override it.")
]


class Settings(dict[str, Any]):
    """The parameters that the user set, in a file or as options."""

    def __init__(self, filed: dict[str, Any], options: dict[str, Any]) -> None:
        super().__init__(filed | options)
        self.options = options

    def method(self, name: str | None) -> Method:
        """Refuses an option of another method, which would silently do nothing."""
        method = make_method(name or str(self.get("method", DEFAULT_METHOD)), self)
        for option in self.options.keys() - method.names():
            if owners := [other.name for other in METHODS.values() if option in other.names()]:
                flag = option.replace("_", "-")
                raise UsageError(
                    f"--{flag} is no option of {method.name}: add --method {owners[0]}"
                )
        return method


def refuse_overwriting(inputs: list[Path], outputs: list[Path]) -> None:
    for output in filter(Path.exists, outputs):
        if any(path.exists() and path.samefile(output) for path in inputs):
            raise UsageError(f"{output} is also an input, and would be lost: name another output")


def with_settings(*sets: type[Parameters]) -> Callable[[Command], Command]:
    """Give a command one option for each parameter, and pass it those given as `settings`."""
    options = _options(sets)

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(settings: Path | None, **arguments: Any) -> None:
            values = {name: arguments.pop(name) for name in options}
            given = {name: value for name, value in values.items() if value not in (None, [])}
            command(**arguments, settings=Settings(_read(settings) if settings else {}, given))

        signature = inspect.signature(command, eval_str=True)
        own = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for name, parameter in signature.parameters.items()
            if name != "settings"
        ]
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in {"settings": _SettingsFile, **options}.items()
        ]
        run.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
        return run

    return decorate


def _options(sets: tuple[type[Parameters], ...]) -> dict[str, Any]:
    """Methods may share a parameter's name, and so its option."""
    kinds: dict[str, Any] = {}
    helps: dict[str, dict[str, str]] = {}
    for parameters in sets:
        types = get_type_hints(parameters)
        for declared in fields(parameters):
            kinds[declared.name] = _option_type(types[declared.name])
            helps.setdefault(declared.name, {})[getattr(parameters, "name", "")] = _help(declared)
    return {
        name: Annotated[kind | None, typer.Option(help=_joined(helps[name]), show_default=False)]
        for name, kind in kinds.items()
    }


def _option_type(kind: Any) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return _option_type(arguments[0])
    if origin is tuple:
        return list[_option_type(arguments[0])]  # type: ignore[misc]
    return type(arguments[0]) if origin is Literal else kind


def _help(declared: Field[Any]) -> str:
    default = declared.default
    if isinstance(default, bool):
        shown = "on" if default else "off"
    else:
        values = default if isinstance(default, tuple) else [] if default is None else [default]
        shown = ", ".join(
            f"{value:g}" if isinstance(value, float) else str(value) for value in values
        )
    return f"{declared.metadata['about']}{f' Default: {shown}.' if shown else ''}"


def _joined(helps: dict[str, str]) -> str:
    return " ".join(f"{method}: {about}" if method else about for method, about in helps.items())


def _read(path: Path) -> dict[str, Any]:
    """One file serves every command, so it may hold any parameter."""
    settings = read_toml(path)
    sets: list[type[Parameters]] = [IndexSettings, Cluster, Reading, *METHODS.values()]
    known = ["method", *dict.fromkeys(name for each in sets for name in each.names())]
    refuse_unknown(settings, known, f"parameter in {path},")
    return settings
