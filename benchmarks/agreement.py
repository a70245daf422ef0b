"""Row-level Spearman of each metric and mode with human ratings, from `koeval correlate`."""

import json
import math
import subprocess
import sys

from data_sets import RATED_SETS, parser, records

TOKEN_METRICS = ("bleu", "rouge1", "rouge2", "rougeL", "chrf++", "meteor", "wer", "ter", "per")
MODES = ("word", "morpheme", "capped", "content", "syllable", "jamo")


def sample(rows, most):
    """Every k-th id, with all of its rows."""
    ids = list(dict.fromkeys(row["id"] for row in rows))
    kept = set(ids[:: math.ceil(len(rows) / most) if most else 1])
    return [row for row in rows if row["id"] in kept]


def spearman(rows, specs, modes, human):
    command = [sys.executable, "-m", "koeval", "correlate", "-", "--human", human]
    command += [f"--metric={spec}" for spec in specs] + [f"--mode={mode}" for mode in modes]
    command += ["--no-intervals", "--format=json"]
    given = "\n".join(map(json.dumps, rows)).encode()
    printed = subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout
    lines = json.loads(printed)["correlations"]
    return {(line["metric"], line["mode"]): line["spearman"] for line in lines}


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("specs", nargs="*", help="these, in place of the token-based metrics")
    arguments.add_argument("--sets", nargs="+", default=RATED_SETS)
    arguments.add_argument("--human", default="human")
    arguments.add_argument("--rows", type=int, help="at most so many of a set, for slow models")
    options = arguments.parse_args()
    specs, modes = (options.specs, ()) if options.specs else (TOKEN_METRICS, MODES)
    by_set = [
        spearman(sample(records(options.data, name), options.rows), specs, modes, options.human)
        for name in options.sets
    ]
    print("| Metric | Mode |", " | ".join(options.sets), "| Mean |")
    for key in by_set[0]:
        values = [each[key] for each in by_set]
        cells = [f"{value:.3f}" for value in [*values, sum(values) / len(values)]]
        print("|", " | ".join([*key, *cells]), "|")
