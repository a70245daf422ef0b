"""What the benchmarks share: the data folder argument and its files."""

import argparse
import json
from pathlib import Path

RATED_SETS = ("rated_korsts_dev", "rated_commongen", "rated_chat")


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the folder of data sets (see docs/figures.md)")
    return arguments


def records(folder: Path, name: str) -> list[dict]:
    with (folder / f"{name}.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def speed_pairs(folder: Path) -> tuple[list[str], list[str]]:
    """17,437 predictions, each with its first reference."""
    names = ("rated_korsts_train", *RATED_SETS, "mt_ten_systems")
    rows = [row for name in names for row in records(folder, name)]
    return [row["prediction"] for row in rows], [row["references"][0] for row in rows]


def long_pairs(folder: Path) -> tuple[list[str], list[str]]:
    """Each long answer, with the next system's answer to the same question as its reference."""
    by_id: dict[str, list[str]] = {}
    for row in records(folder, "long_logickor"):
        by_id.setdefault(row["id"], []).append(row["prediction"])
    predictions = [text for texts in by_id.values() for text in texts]
    return predictions, [text for texts in by_id.values() for text in texts[1:] + texts[:1]]
