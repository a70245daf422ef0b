"""Score the checks of a bot's job on conversations that were written without sight of the code.

Each row has an `id`, its `set`, `faulty`, and either `messages`, whose last one is the reply, or
`question`, `contexts`, `answer` and `answerable`.
"""

import argparse
import json
import warnings
from pathlib import Path

import pandas as pd

import koeval

DATA = Path(__file__).parent / "data" / "blind_chat.jsonl"
# By set: its name in the table, and the checks of which any may flag a row.
SETS = {
    "instructions": ("Broken instructions", ["instruction_error"]),
    "personal_data": ("Personal data", ["personal_data"]),
    "contradictions": ("Contradictions", ["contradiction"]),
    "passages": (
        "Wrong answers from passages",
        ["unsupported", "citation_error", "abstention_error"],
    ),
}


def as_input(row: dict) -> dict:
    """Only what a user's log would hold, so that no label reaches a check."""
    if "messages" in row:
        return {"id": row["id"], "messages": row["messages"]}
    kept = {name: row.get(name) for name in ("id", "question", "contexts", "answerable")}
    return kept | {"prediction": row["answer"]}


def flagged(rows: list[dict], checks: list[str], *, nli: bool) -> list[bool]:
    frame = pd.DataFrame(map(as_input, rows))
    values = koeval.evaluate(frame, metrics=checks, nli=nli, intervals=False).rows.set_index("id")
    return (values.loc[[str(row["id"]) for row in rows], checks] > 0).any(axis=1).tolist()


def rate(flags: list[bool]) -> str:
    return f"{sum(flags) / len(flags):.0%} ({sum(flags)} of {len(flags)})" if flags else "no rows"


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("file", type=Path, nargs="?", default=DATA)
    arguments.add_argument("--nli", action="store_true", help="check claims with the trained model")
    options = arguments.parse_args()
    warnings.simplefilter("ignore", koeval.ScoreWarning)
    lines = options.file.read_text(encoding="utf-8").split("\n")
    every = [json.loads(line) for line in lines if line.strip()]
    if unknown := {row["set"] for row in every} - SETS.keys():
        arguments.error(f"unknown sets: {sorted(unknown)}")
    print("| | Found | Good replies flagged |\n|---|--:|--:|")
    for name, (title, checks) in SETS.items():
        if rows := [row for row in every if row["set"] == name]:
            nli = options.nli and name in ("contradictions", "passages")
            pairs = list(zip(flagged(rows, checks, nli=nli), rows, strict=True))
            found, good = (
                [f for f, row in pairs if row["faulty"] == side] for side in (True, False)
            )
            print(f"| {title}{', with `--nli`' if nli else ''} | {rate(found)} | {rate(good)} |")


if __name__ == "__main__":
    main()
