"""What people wait for: whole commands, a second run, whole tasks and very long texts.

Times are CPU seconds, the best of some rounds in which the works take turns.
"""

import compileall
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from data_sets import long_pairs, parser, records

import koeval
from koeval._util.limits import MAX_TEXT_CHARACTERS

KOEVAL = [sys.executable, "-m", "koeval", "score"]
SACREBLEU = [sys.executable, "-m", "sacrebleu"]


def timed(command, cache):
    """The CPU seconds and the output."""
    before = os.times()
    environment = {**os.environ, "KOEVAL_CACHE": str(cache)}
    done = subprocess.run(command, env=environment, capture_output=True, check=True)
    after = os.times()
    spent = (
        after.children_user - before.children_user,
        after.children_system - before.children_system,
    )
    return sum(spent), done.stdout


def against_sacrebleu(work, folder, rows, ours, theirs):
    predictions, references = folder / "predictions.txt", folder / "references.txt"
    predictions.write_text("".join(row["prediction"] + "\n" for row in rows), "utf-8")
    references.write_text("".join(row["references"][0] + "\n" for row in rows), "utf-8")
    commands = (
        [*KOEVAL, predictions, "-r", references, *ours],
        [*SACREBLEU, references, "-i", predictions, *theirs],
    )
    rounds = [[timed(command, folder)[0] for command in commands] for _ in range(7)]
    own, peer = map(min, zip(*rounds, strict=True))
    print(f"{work}: {own:.2f} s, {own / peer:.2f}x sacrebleu's {peer:.2f} s")


def commands(data, folder):
    rows = records(data, "rated_korsts_dev")
    bleu = ["--profile", "sacrebleu-ko-mecab", "--no-intervals"], ["-tok", "ko-mecab"]
    against_sacrebleu(f"BLEU on {len(rows):,} pairs", folder, rows, *bleu)
    against_sacrebleu("chrF on one line", folder, rows[:1], ["-m", "chrf"], ["-m", "chrf"])


def second_run(data, folder):
    lines = (
        json.dumps({"prediction": prediction, "reference": reference}) + "\n"
        for prediction, reference in zip(*long_pairs(data), strict=True)
    )
    (path := folder / "long.jsonl").write_text("".join(lines), "utf-8")
    diversity = ["-m", "distinct2", "-m", "self_bleu", "-m", "polite"]
    for number, (work, words) in enumerate(
        [("Long pairs", [path]), ("Long answers", [data / "long_logickor.jsonl", *diversity])]
    ):
        command = [*KOEVAL, *words, "--format", "json"]
        cache = folder / f"cache-{number}"
        (first, output), (second, again) = timed(command, cache), timed(command, cache)
        print(f"{work}: {first:.1f} s, and then {first / second:.1f}x as fast.", end=" ")
        print(f"The outputs are {'equal' if output == again else 'NOT equal'}.")


def tasks(data, _):
    """In one process, with Kiwi loaded and intervals on, against Kiwi alone on the same texts."""
    from kiwipiepy import Kiwi

    kiwi = Kiwi(load_multi_dict=False)
    for task, name in (("summarization", "summaries_dialogsum"), ("dialog", "long_logickor")):
        rows = records(data, name)[:250]
        predictions, sources = ([row[key] for row in rows] for key in ("prediction", "source"))
        references = [row.get("references") for row in rows]
        texts = {*predictions, *sources, *(text for each in references for text in each or ())}
        works = (
            partial(
                koeval.evaluate, predictions, references, sources=sources, task=task, cache=False
            ),
            lambda texts=texts: sum(map(len, kiwi.tokenize(texts))),
        )
        ours, bare = map(min, zip(*[list(map(cpu_seconds, works)) for _ in range(3)], strict=True))
        print(f"The {task} task on {name}: {ours / bare:.2f}x a bare Kiwi pass of {bare:.1f} s")


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def many_lines(data, _):
    """On tokens, so that the time is the metric's own. rougeL is the yardstick."""
    chance = random.Random(0)
    texts = [row["prediction"] for row in records(data, "rated_korsts_dev")]
    sentences = [each for each in koeval.Tokenizer("morpheme").batch(texts) if len(each) > 4]

    def short():
        tokens = chance.choice(sentences)
        start = chance.randrange(len(tokens) - 3)
        return tokens[start : start + 4]

    def text(line, count):
        return "\n".join(" ".join(line()) for _ in range(count))[:MAX_TEXT_CHARACTERS]

    for work, line, count in (
        ("12,000 short lines", short, 12_000),
        ("short lines up to the size limit", short, 30_000),
        ("sentences up to the size limit", lambda: [*chance.choice(sentences), *short()], 10_000),
    ):
        pair, seconds = (text(line, count), text(line, count)), []
        for metric in ("rougeLsum", "rougeL"):
            start = time.process_time()
            koeval.compute(metric, *pair, mode="pretokenized")
            seconds.append(time.process_time() - start)
        print(f"rougeLsum on {work}: {seconds[0]:.2f} s; rougeL takes {seconds[1]:.2f} s")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (commands, second_run, tasks, many_lines)}
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = arguments.parse_args()
    compileall.compile_dir(Path(koeval.__file__).parent, quiet=1)  # as pip does on installing
    with tempfile.TemporaryDirectory() as temporary:
        for part in options.only:
            parts[part](options.data, Path(temporary))
