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
