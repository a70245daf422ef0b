"""Row-level Spearman of each metric and mode with human ratings, from `koeval correlate`."""

import json
import subprocess
import sys

from data_sets import RATED_SETS, parser

TOKEN_METRICS = ("bleu", "rouge1", "rouge2", "rougeL", "chrf++", "meteor", "wer", "ter", "per")
MODES = ("word", "morpheme", "capped", "content", "syllable", "jamo")


def spearman(file, specs, modes, human):
    command = [sys.executable, "-m", "koeval", "correlate", str(file), "--human", human]
    command += [f"--metric={spec}" for spec in specs] + [f"--mode={mode}" for mode in modes]
    command += ["--no-intervals", "--format=json"]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    lines = json.loads(printed)["correlations"]
    return {(line["metric"], line["mode"]): line["spearman"] for line in lines}


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("specs", nargs="*", help="these, in place of the token-based metrics")
    arguments.add_argument("--sets", nargs="+", default=RATED_SETS)
    arguments.add_argument("--human", default="human")
    options = arguments.parse_args()
    specs, modes = (options.specs, ()) if options.specs else (TOKEN_METRICS, MODES)
    by_set = [
        spearman(options.data / f"{name}.jsonl", specs, modes, options.human)
        for name in options.sets
    ]
    print("| Metric | Mode |", " | ".join(options.sets), "| Mean |")
    for key in by_set[0]:
        values = [each[key] for each in by_set]
        cells = [f"{value:.3f}" for value in [*values, sum(values) / len(values)]]
        print("|", " | ".join([*key, *cells]), "|")
