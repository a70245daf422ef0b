"""--help: options grouped by topic, in English or Korean."""

import dataclasses
import shutil
from typing import Any

from typer.core import TyperCommand, TyperGroup

from koeval._cli import options
from koeval._util.errors import unknown
from koeval._util.messages import _, as_message

_TOPICS = {
    options.RunOptions: _("What to measure"),
    options.OutputOptions: _("What to show and save"),
    options.GateOptions: _("When to fail"),
    options.InputOptions: _("How to read the files"),
    options.TokenizerOptions: _("How to split the text"),
}
_TOPIC_OF = {each.name: topic for cls, topic in _TOPICS.items() for each in dataclasses.fields(cls)}
_WIDEST = 100


class Command(TyperCommand):
    def get_help(self, ctx: Any) -> str:
        return _help(self, ctx)


class Group(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in self.commands:
            raise unknown(_("command"), args[0], self.commands)
        return super().resolve_command(ctx, args)

    def get_help(self, ctx: Any) -> str:
        return _help(self, ctx)


def _help(command: Any, context: Any) -> str:
    from koeval._output import terminal  # Rich is slow to import.

    commands, arguments, general = _("Commands"), _("Arguments"), _("Options")
    sections: dict[str, list[tuple[str, str]]] = {
        topic: [] for topic in (commands, arguments, general, *_TOPICS.values())
    }
    for name, subcommand in getattr(command, "commands", {}).items():
        sections[commands].append((name, as_message(subcommand.help)))
    for parameter in command.get_params(context):
        if record := parameter.get_help_record(context):
            is_argument = parameter.param_type_name == "argument"
            topic: str = arguments if is_argument else _TOPIC_OF.get(parameter.name, general)
            sections[topic].append(
                (parameter.metavar if is_argument else record[0], _about(parameter))
            )
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    blocks: list[terminal.Block] = [_("Usage: {usage}", usage=usage), "", as_message(command.help)]
    if command.epilog:
        examples = (terminal.Verbatim(f"  {line}") for line in command.epilog.splitlines())
        blocks += ["", _("Examples:"), *examples]
    for topic in filter(sections.get, sections):
        blocks += ["", terminal.Quote(topic + ":", sections[topic])]
    return terminal.as_text(blocks, min(shutil.get_terminal_size().columns, _WIDEST))


def _about(parameter: Any) -> str:
    if "--help" in parameter.opts:
        return _("Show this help.")
    about = as_message(parameter.help or "")
    default = getattr(parameter.default, "value", parameter.default)
    if parameter.required:
        return about + " " + _("Required.")
    if default is True:
        default = parameter.opts[0]
    elif default is None or default is False:
        return about
    return about + " " + _("Default: {value}.", value=default)
