"""From commands' signatures, and the fields of `Options` and `Reading`, to a parsed command line.

    def show(model: Model, *, full: Annotated[bool, "The flag's help."] = False, **reading: Any) -> None

A parameter before the `*` is an argument, and one after it is a flag, which is required if it has no default.
A `Literal` gives choices. `**reading` adds the flags of `Reading`, and `**options` adds those of `Options` too.

This stands on argparse because Typer's import would add a fifth to the time of a small fit.
"""

import argparse
import inspect
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import partial
from typing import Any, Literal, NoReturn, get_args, get_origin, get_type_hints

from hornbeam.cli.values import alternatives, placeholder, value_of
from hornbeam.data.reading import Reading
from hornbeam.errors import OptionError, hint
from hornbeam.learn.options import Options

Command = Callable[..., None]

_DECLARED = {"reading": (Reading,), "options": (Options, Reading)}
_SHORT = {"output": ["-o"], "target": ["-t"]}
_PLACEHOLDERS = {
    **dict.fromkeys(["output", "report", "start", "teacher", "test"], "FILE"),
    **dict.fromkeys(["target", "sample_weight", "groups", "exposure"], "COLUMN"),
    **dict.fromkeys(["cv", "random_state"], "N"),
    "positive": "CLASS",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise OptionError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


class _Typed(argparse.Action):
    """Reads a value as its declared type. A repeated flag adds to its list or mapping."""

    def __init__(self, *names: Any, kind: Any, among: Sequence[str], **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.kind, self.among = kind, among

    def __call__(self, parser: Any, given: Any, text: Any, flag: str | None = None) -> None:
        if text is argparse.SUPPRESS:  # an argument that was left out
            return
        name = flag or self.dest.upper()
        if self.among and text not in self.among:
            raise OptionError(f"{name} cannot be {text!r}.{hint(text, self.among)}")
        try:
            value = value_of(text, self.kind)
        except ValueError:
            raise OptionError(f"{name} takes {placeholder(self.kind)}, not {text!r}.") from None
        earlier = getattr(given, self.dest, None)
        if isinstance(value, list | tuple) and isinstance(earlier, type(value)):
            value = type(value)([*earlier, *value])
        elif isinstance(value, dict) and isinstance(earlier, dict):
            value = earlier | value
        setattr(given, self.dest, value)


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def _add(
    group: Any, name: str, kind: Any, text: str, default: Any, choices: Sequence[str] = (), flag: bool = True
) -> None:
    kinds = alternatives(kind)
    choices = choices or [choice for one in kinds if get_origin(one) is Literal for choice in get_args(one)]
    required = default is inspect.Parameter.empty
    if choices:
        text += f" One of: {', '.join(choices)}."
    if not required and default is not None and kinds != [bool]:
        text += f" Default: {default}."
    settings = {"help": text.replace("%", "%%"), "default": argparse.SUPPRESS}
    typed = {"action": _Typed, "kind": kind, "among": choices, **settings}
    names = [*_SHORT.get(name, []), flag_of(name)]
    if not flag:
        group.add_argument(name, metavar=name.upper(), nargs=None if required else "?", **typed)
    elif kinds == [bool]:
        group.add_argument(
            *names, action="store_true" if default is False else argparse.BooleanOptionalAction, **settings
        )
    else:
        metavar = placeholder(kind, _PLACEHOLDERS.get(name, "NAME" if choices else "TEXT"))
        group.add_argument(*names, metavar=metavar, required=required, **typed)


def _parser_of(command: Command) -> _Parser:
    parser = _Parser(f"hornbeam {command.__name__}", description=inspect.getdoc(command), allow_abbrev=False)
    parser.formatter_class = partial(argparse.RawDescriptionHelpFormatter, max_help_position=32)
    hints, usage = get_type_hints(command, include_extras=True), []
    groups: dict[str, Any] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            for field in (field for declared in _DECLARED[name] for field in fields(declared)):
                title = field.metadata["group"]
                if title not in groups:
                    groups[title] = parser.add_argument_group(title.lower())
                _add(
                    groups[title],
                    field.name,
                    field.type,
                    field.metadata["help"],
                    field.default,
                    field.metadata["choices"],
                )
            continue
        kind, text = get_args(hints[name])
        flag = parameter.kind is parameter.KEYWORD_ONLY
        _add(parser, name, kind, text, parameter.default, flag=flag)
        if parameter.default is parameter.empty:
            usage.append(f"{flag_of(name)} {_PLACEHOLDERS.get(name, name.upper())}" if flag else name.upper())
        elif not flag:
            usage.append(f"[{name.upper()}]")
    parser.usage = " ".join([parser.prog, *usage, "[options]"])
    return parser


def _overview(commands: dict[str, Command]) -> str:
    import hornbeam

    lines = [f"  {name:<10}{(command.__doc__ or '').splitlines()[0]}" for name, command in commands.items()]
    return "\n".join(
        ["usage: hornbeam COMMAND [options]", "", str(hornbeam.__doc__), "", "commands:", *lines, ""]
        + ["Start with:  hornbeam fit DATA --target COLUMN", "Learn more:  hornbeam COMMAND --help, hornbeam --version"]
    )


def parsed(functions: Sequence[Command], arguments: Sequence[str]) -> Callable[[], None]:
    """What the command line asks for, ready to be called."""
    commands = {function.__name__: function for function in functions}
    name, *rest = arguments or ["--help"]
    if name in ("-h", "--help"):
        return partial(print, _overview(commands))
    if name == "--version":
        from importlib.metadata import version

        return partial(print, "hornbeam", version("hornbeam"))
    if name not in commands:
        raise OptionError(f"There is no command {name!r}.{hint(name, commands)}")
    parser = _parser_of(commands[name])
    flags = [flag for action in parser._actions for flag in action.option_strings]
    for word in rest[: rest.index("--")] if "--" in rest else rest:
        if word.startswith("--") and " " not in word and (flag := word.partition("=")[0]) not in flags:
            raise OptionError(f"hornbeam {name} has no option {flag}.{hint(flag, flags)}")
    return partial(commands[name], **vars(parser.parse_args(rest)))
