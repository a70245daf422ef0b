"""Measure the checks: false alarms on real paraphrases, and hits on sentences with a broken fact.

Also how often KoScore ranks the paraphrase above the broken near copy, and what KoScore costs.
"""

import re
import time
from pathlib import Path

import numpy as np
from contrasts import EDITS
from data_sets import parser, records
from koscore_rows import batch, batch_of_pairs, contrasts, paraphrases

from koeval import evaluate, metrics
from koeval._text.kiwi import _kiwi

QUESTION = re.compile(r"(?:[까니냐나래가]요?|\?)$")


def row(label: str, *cells: object) -> None:
    shown = (f"{100 * cell:.1f}" if isinstance(cell, float) else cell for cell in cells)
    print(f"| {label} |", *(f"{cell} |" for cell in shown))


def flags(texts: metrics.Batch) -> list[float]:
    """The rate of each check, and then of any."""
    return np.roll(np.nanmean(metrics.MeaningError().values(texts), axis=0), -1).tolist()


def false_alarms(folder: Path) -> None:
    row("Flagged, %", "rows", *EDITS, "any")
    for held_out in (True, False):
        for name, pairs in paraphrases(folder, held_out=held_out).items():
            label = f"{name}, {'held out' if held_out else 'train'}"
            row(label, len(pairs), *flags(batch_of_pairs(pairs)))
    summaries = records(folder, "summaries_dialogsum")
    by_people = [{"prediction": r["references"][0], "source": r["source"]} for r in summaries]
    row("DialogSum references against the source", len(summaries), *flags(batch(by_people)))
    row("DialogSum model against both", len(summaries), *flags(batch(summaries)))


def broken_facts(folder: Path) -> None:
    row("Held out, %", "contrasts", "found", "koscore ranks right", "rouge1 ranks right")
    for name, pairs in paraphrases(folder, held_out=True).items():
        made = contrasts(pairs)
        faithful = batch_of_pairs([(each.paraphrase, each.reference) for each in made])
        broken = batch_of_pairs([(each.broken, each.reference) for each in made])
        kinds = np.array([list(EDITS).index(each.check) for each in made])
        found = metrics.MeaningError().values(broken)[np.arange(len(made)), 1 + kinds]
        ranked = [
            metric.values(faithful)[:, 0] > metric.values(broken)[:, 0]
            for metric in (metrics.KoScore(), metrics.RougeN())
        ]
        groups = {check: kinds == number for number, check in enumerate(EDITS)}
        asks = np.array([bool(QUESTION.search(each.broken)) for each in made])
        groups["all"] = kinds >= 0
        # 알려주지 않을래? still asks what 알려줄래? asks, so these break no fact.
        groups["all but negated questions"] = ~(asks & groups["negation_flip"])
        for check, chosen in groups.items():
            rates = (float(each[chosen].mean()) for each in (found, *ranked))
            row(f"{name}, {check}", int(chosen.sum()), *rates)


def news(folder: Path) -> None:
    """Another domain, which has no paraphrases."""
    made = contrasts([("", each["text"]) for each in records(folder, "news_ntrex")])
    row("NTREX news, %", "contrasts", "found")
    for number, check in enumerate(EDITS):
        pairs = [(each.broken, each.reference) for each in made if each.check == check]
        row(check, len(pairs), flags(batch_of_pairs(pairs))[number])


def output_checks(folder: Path) -> None:
    pairs = records(folder, "formality_pairs")
    row("Speech level, %", "sentences", "right")
    for label, half in (("read while writing the rules", pairs[::2]), ("held out", pairs[1::2])):
        texts = batch([{"prediction": pair[side]} for pair in half for side in ("plain", "polite")])
        right = metrics.Polite().values(texts)[:, 0] == np.tile([0, 1], len(half))
        row(label, len(right), float(right.mean()))
    checks = [
        metrics.MixedSpeech(),
        metrics.Repetition(),
        metrics.ForeignScript(),
        metrics.Leftover(),
        metrics.Echo(),
    ]
    replies = [{**r, "prediction": r["reference"]} for r in records(folder, "dialog_chatbot")]
    print()
    row("Flagged, %", "rows", *(check.card.name for check in checks))
    for label, rows in (("Chatbot", replies), ("LogicKor", records(folder, "long_logickor"))):
        texts = batch(rows)
        row(label, len(rows), *(float(check.values(texts).mean()) for check in checks))


def cost(folder: Path) -> None:
    names = ("rated_korsts_train", "rated_korsts_dev", "rated_commongen", "rated_chat")
    rows = [each for name in (*names, "mt_ten_systems") for each in records(folder, name)]
    pairs = [(each["prediction"], each["references"][0]) for each in rows]
    del rows
    texts = list(dict.fromkeys(text for pair in pairs for text in pair))
    runs = {
        "a bare Kiwi pass": lambda: sum(map(len, _kiwi("").tokenize(texts))),
        "koscore": lambda: evaluate(*zip(*pairs, strict=True), metrics=["koscore"]),
    }
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(3):
        for name, run in runs.items():
            start = time.process_time()
            run()
            seconds[name].append(time.process_time() - start)
    row(f"{len(pairs)} pairs", "CPU seconds, best of 3")
    for name, times in seconds.items():
        row(name, f"{min(times):.1f}")


def main() -> None:
    folder = parser(__doc__).parse_args().data
    for measure in (cost, false_alarms, broken_facts, news, output_checks):
        measure(folder)
        print()


if __name__ == "__main__":
    main()
