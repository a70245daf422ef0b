"""What people wait for: whole commands, a second run, and rougeLsum on very many lines.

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
from pathlib import Path

from data_sets import long_pairs, parser, records

import koeval
from koeval._limits import MAX_TEXT_CHARACTERS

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
    rounds = [[timed(command, folder)[0] for command in commands] for _ in range(3)]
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
    command = [*KOEVAL, path, "--format", "json"]
    runs = [timed([*command, *more], folder / "cache") for more in (["--no-cache"], [], [])]
    (without, first, second), outputs = zip(*runs, strict=True)
    print(f"Long answers: {without:.1f} s without the cache. The first run with it takes", end=" ")
    print(f"{first / without:.2f}x that, and the second is {without / second:.1f}x as fast.")
    print(f"  The outputs are {'equal' if len(set(outputs)) == 1 else 'NOT equal'}.")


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


def inference(data, _):
    """Whether int8 would pay on this processor. koeval itself runs the model in float32."""
    import torch
    from sklearn.metrics import roc_auc_score
    from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic

    from koeval._models.inference import _in_batches, load

    rows = records(data, "nli_kornli")
    rows = rows[:: len(rows) // 130]
    pairs = [
        (f"{rows[n - 7]['premise']} {rows[n]['premise']}", rows[n]["hypothesis"]) for n in range(64)
    ]
    entailed = [row["label"] == "entailment" for row in rows[:64]]
    loaded = load("nli", "cpu")
    plain = loaded.model.deberta.encoder
    int8 = quantize_dynamic(plain, {torch.nn.Linear: per_channel_dynamic_qconfig})
    for name, encoder in (("float32", plain), ("int8", int8)):
        loaded.model.deberta.encoder = encoder
        start = time.process_time()
        found = {pair: p for batch in _in_batches(loaded, pairs) for pair, (p, _) in batch.items()}
        area = roc_auc_score(entailed, [found[pair] for pair in pairs])
        print(f"Inference in {name}: {time.process_time() - start:.1f} s, AUC {area:.3f}")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (commands, second_run, many_lines, inference)}
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = arguments.parse_args()
    compileall.compile_dir(Path(koeval.__file__).parent, quiet=1)  # as pip does on installing
    with tempfile.TemporaryDirectory() as temporary:
        for part in options.only:
            parts[part](options.data, Path(temporary))
