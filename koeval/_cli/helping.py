"""Help that is grouped by topic. Typer's own panels need Rich, which is slow to import."""

import dataclasses
from typing import Any

from typer.core import TyperCommand

from koeval._cli import options

_TOPICS = {
    options.RunOptions: "What to measure",
    options.OutputOptions: "What to show and save",
    options.GateOptions: "When to fail",
    options.InputOptions: "How to read the files",
    options.TokenizerOptions: "How to split the text",
}
_TOPIC_OF = {each.name: topic for cls, topic in _TOPICS.items() for each in dataclasses.fields(cls)}
_ORDER = ["Arguments", "Options", *_TOPICS.values()]


class GroupedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        records: dict[str, list[tuple[str, str]]] = {topic: [] for topic in _ORDER}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                is_argument = parameter.param_type_name == "argument"
                topic = _TOPIC_OF.get(parameter.name or "", "Options")
                records["Arguments" if is_argument else topic].append(record)
        for topic in filter(records.get, _ORDER):
            with formatter.section(topic):
                formatter.write_dl(records[topic])
