"""How well a judge finds the errors and the gaps in model-written summaries and conversations.

`rows FOLDER` writes the inputs, and prints three commands. Run them in that folder, live or with
batch files. `measure FOLDER` then reads the results that they saved.
"""

import argparse
import json
import random
from pathlib import Path

import claim_data
from sklearn.metrics import roc_auc_score

import koeval

POLICIES = Path(__file__).parents[1] / "data" / "policies.jsonl"
COMMANDS = """\
koeval score summaries.jsonl -m unsupported -m faithfulness --judge NAME --save summaries.json
koeval score gaps.jsonl -m coverage --judge NAME --save gaps.json
koeval score policies.jsonl -m judge:rubric=policy,model=NAME --save policies.json"""
LONG_SOURCES = ("calls", "chats_and_tables", "documents", "meetings", "services")
USED_FOR_PROMPTS = 10  # the prompts were written with these sources in view


def sources() -> list[dict]:
    files = (claim_data.records(claim_data.DATA / f"{name}.jsonl") for name in LONG_SOURCES)
    found = sorted((each for file in files for each in file), key=lambda each: each["id"])
    random.Random(0).shuffle(found)
    return found[USED_FOR_PROMPTS:]


def summaries() -> list[dict]:
    """One summary of each of 60 sources. Every second one has one wrong line."""
    rows = []
    for number, source in enumerate(sources()[:60]):
        chance = random.Random(source["id"])
        options = [
            (summary["lines"], place, twin)
            for summary in source["summaries"]
            for place, line in enumerate(summary["lines"])
            for twin in line.get("wrong", ())
        ]
        lines, place, twin = chance.choice(options)
        texts, span = [line["text"] for line in lines], [0, 0]
        if number % 2:
            texts[place] = twin["text"]
            span = [at + sum(len(text) + 1 for text in texts[:place]) for at in twin["span"]]
        row = {"id": source["id"], "source": source["source"], "prediction": "\n".join(texts)}
        rows.append(row | {"wrong_from": span[0], "wrong_to": span[1]})
    return rows


def gaps() -> list[dict]:
    """A summary of each of 15 sources, whole and without its main point."""
    rows = []
    for source in [each for each in sources()[60:] if not each.get("question")][:15]:
        lines = source["summaries"][0]["lines"]
        shorter = [line for line in lines if not line.get("main")]
        for system, own in (("whole", lines), ("gap", shorter)):
            text = "\n".join(line["text"] for line in own)
            row = {"id": source["id"], "system": system, "source": source["source"]}
            rows.append(row | {"prediction": text})
    return rows


def conversations() -> list[dict]:
    return [each for each in claim_data.records(POLICIES) if each["set"] == "second"]


def write_rows(folder: Path) -> None:
    for name, rows in (("summaries", summaries()), ("gaps", gaps()), ("policies", conversations())):
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        (folder / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
    print(COMMANDS)


def measure(folder: Path) -> None:
    measure_summaries(koeval.load(folder / "summaries.json"))
    table = koeval.load(folder / "gaps.json").rows.pivot(index="id", columns="system")["coverage"]
    lower, higher = (table.gap < table.whole).sum(), (table.gap > table.whole).sum()
    print(f"Without its main point, coverage fell in {lower} of {len(table)}, and rose in {higher}")
    result = koeval.load(folder / "policies.json")
    passed = result.rows.set_index("id")[result.scores[0].key]
    for follows in (True, False):
        own = passed[[each["id"] for each in conversations() if each["follows"] == follows]]
        print(f"Follows the policy: {follows}. Passed {own.sum():.0f} of {own.count()} judged")


def measure_summaries(result: koeval.Result) -> None:
    spans = {row["id"]: (row["wrong_from"], row["wrong_to"]) for row in summaries()}
    rows = result.rows.dropna(subset="faithfulness")
    is_wrong = rows["id"].map(lambda id: spans[id][1] > 0)
    print(f"{len(rows)} of {len(spans)} summaries got a verdict")
    print(f"AUC {roc_auc_score(~is_wrong, rows['faithfulness']):.3f}")
    for name, own in (("wrong", rows[is_wrong]), ("faithful", rows[~is_wrong])):
        print(f"Flagged {own['unsupported'].sum():.0f} of {len(own)} {name} summaries")
    found = result.findings().query("metric == 'unsupported'")
    hits = sum(f.start < spans[f.id][1] and spans[f.id][0] < f.end for f in found.itertuples())
    print(f"{hits} of {len(found)} findings overlap the wrong words")


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("step", choices=["rows", "measure"])
    arguments.add_argument("folder", type=Path)
    options = arguments.parse_args()
    (write_rows if options.step == "rows" else measure)(options.folder)
