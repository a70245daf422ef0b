"""How well a judge agrees with the ratings of public sets, beside a metric that needs no model.

koscore and reply_score were fitted to some of these sets, which favours them.
It sends the texts to the server in OPENAI_BASE_URL. Try --dry-run first.
"""

import json
import subprocess
import sys

from agreement import sample
from data_sets import parser, records

# A set, its column of ratings, the rubric that asks the same, and a metric to stand beside it.
TRIALS = [
    ("rated_korsts_dev", "human", "correctness", "koscore"),
    ("rated_chat", "human", "correctness", "koscore"),
    ("rated_commongen", "fluency", "fluency", "koscore"),
    ("rated_hulic", "human", "relevance", "reply_score"),
    ("labels_dialogsum", "faithful", "faithfulness", "faithfulness"),
]


def rated_rows(folder, name):
    rows = records(folder, name)
    if name == "rated_hulic":  # each of the bots' replies, after the turns that led to it
        return [
            {
                "id": f"{row['system']}/{row['id']}/{place}",
                "group": row["id"],
                "human": turn["human"],
            }
            | {"messages": row["messages"][: place + 1]}
            for row in rows
            if row["system"] != "Human"
            for place, turn in enumerate(row["messages"])
            if place and turn.get("human") is not None
        ]
    if name == "labels_dialogsum":  # these labels are a model's
        texts = {r["id"]: r for r in records(folder, "summaries_dialogsum")}
        labelled = [row for row in rows if row["faithful"] is not None]
        return [texts[row["id"]] | {"faithful": int(row["faithful"])} for row in labelled]
    return rows


def correlate(rows, human, specs, *flags):
    command = [sys.executable, "-m", "koeval", "correlate", "-", f"--human={human}", *flags]
    command += ["--format=json", *(f"--metric={spec}" for spec in specs)]
    given = "\n".join(map(json.dumps, rows)).encode()
    return json.loads(
        subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout
    )


def cell(line):
    if line["spearman"] is None:
        return f"undefined, n = {line['n']}"
    low, high = (line[f"spearman_{end}"] for end in ("low", "high"))
    interval = "" if low is None else f" [{low:.2f}, {high:.2f}]"
    return f"{line['spearman']:.2f}{interval}, n = {line['n']}"


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("model", help="its name, and any options, as in NAME,temperature=none")
    arguments.add_argument("--rows", type=int, default=200, help="about so many of a set")
    arguments.add_argument("--dry-run", action="store_true")
    options = arguments.parse_args()
    if not options.dry_run:
        print("| Set | Rubric | The judge's Spearman | Without a model |\n|---|---|--:|--:|")
    for name, human, rubric, other in TRIALS:
        rows = sample(rated_rows(options.data, name), options.rows)
        specs = [f"judge:rubric={rubric},model={options.model}", other]
        if options.dry_run:
            [asked] = correlate(rows, human, specs, "--dry-run")["dry_run"]
            print(f"{name}: {asked['requests']:,} requests, {asked['prompt_tokens']:,} tokens")
            continue
        judge, beside = correlate(rows, human, specs)["correlations"]
        print(f"| {name} | {rubric} | {cell(judge)} | {other}: {cell(beside)} |", flush=True)
