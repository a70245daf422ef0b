"""Time the four summary metrics against a bare Kiwi pass, and as the source grows."""

import time
import tracemalloc
from collections.abc import Callable

from data_sets import records
from summary_sets import DIALOGUES, arguments, labelled_sets

import koeval
from koeval._text.kiwi import _kiwi

METRICS = ["summary_score", "faithfulness", "coverage", "unsupported"]
TIMED_WITH_MODEL = 12  # summaries


def run(rows: list[dict], model: str | None = None) -> None:
    specs = [f"{name}:model={model}" if model else name for name in METRICS]
    summaries, sources = ([row[name] for row in rows] for name in ("prediction", "source"))
    koeval.evaluate(summaries, sources=sources, metrics=specs, intervals=False, cache=False)


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    start = clock()
    work()
    return clock() - start


def against_kiwi(name: str, rows: list[dict]) -> None:
    texts = list({row[column] for row in rows for column in ("prediction", "source")})
    works = (lambda: sum(map(len, _kiwi("").tokenize(texts))), lambda: run(rows))
    bare, ours = map(min, zip(*([seconds(each) for each in works] for _ in range(3)), strict=True))
    print(f"{name}: {ours / bare:.2f}x the CPU time of a bare Kiwi pass, best of 3")


def growth(news: str, summary: str) -> None:
    for size in (20_000, 200_000):
        rows = [{"prediction": summary, "source": (news * 2)[:size]}]
        taken = seconds(lambda rows=rows: run(rows))
        tracemalloc.start()
        run(rows)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"A source of {size:,} characters: {taken:.1f} CPU seconds, {peak / 1e6:.0f} MB")


def main() -> None:
    options = arguments(__doc__)
    sets = labelled_sets(options.data)
    run(sets["news"][:1], options.model)
    if options.model:
        rows = sorted(sets["news"], key=lambda row: abs(len(row["source"]) - 1000))
        rows = rows[:TIMED_WITH_MODEL]
        taken = seconds(lambda: run(rows, options.model), time.perf_counter)
        print(f"{taken / len(rows):.1f} s a summary, for sources of about 1,000 characters")
        return
    against_kiwi("Four summaries a source", sets["news"] + sets["work"])
    against_kiwi("One summary a source", sets[DIALOGUES])
    news = "\n".join(row["text"] for row in records(options.data, "news_ntrex"))
    growth(news, sets["news"][1]["prediction"])


if __name__ == "__main__":
    main()
