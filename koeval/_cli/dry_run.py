"""Prints what a judge would be asked."""

from collections.abc import Sequence

from koeval._cli.options import Format
from koeval._errors import printable
from koeval._run.judges import Estimate
from koeval._saved import storage


def show(estimates: Sequence[Estimate], format: Format) -> None:
    if format is Format.json:
        listed = [each._asdict() for each in estimates]
        print(storage.to_json({"format": storage.FORMAT, "dry_run": listed}))
        return
    for each in estimates:
        lines = [
            f"The first prompt of {each.key}:",
            "",
            *(f"  {line}".rstrip() for line in each.first_prompt.split("\n")),
            "",
            f"It would send {each.requests:,} requests to {each.address}, with about "
            f"{each.prompt_tokens:,} prompt tokens. Answers in the cache: {each.cached:,}.",
            "",
        ]
        print(*map(printable, lines), sep="\n")
    print("Nothing was sent.")
