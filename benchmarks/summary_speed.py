"""Times the four summary metrics: by rules as the source grows, and with the trained checker."""

import time
import tracemalloc
from collections.abc import Callable

from data_sets import parser, records
from summaries import METRICS, OWN_DATA

import koeval

TIMED_WITH_MODEL = 10  # summaries


def run(rows: list[dict], nli: bool = False) -> None:
    summaries, sources = ([row[name] for row in rows] for name in ("prediction", "source"))
    options = {"intervals": False, "cache": False, "nli": nli}
    koeval.evaluate(summaries, sources=sources, metrics=list(METRICS), **options)


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def growth(news: str, summary: str) -> None:
    for size in (20_000, 200_000):
        rows = [{"prediction": summary, "source": (news * 2)[:size]}]
        taken = seconds(lambda rows=rows: run(rows))
        tracemalloc.start()
        run(rows)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"A source of {size:,} characters: {taken:.1f} CPU seconds, {peak / 1e6:.0f} MB")


def in_plain_passes(rows: list[dict]) -> None:
    import torch

    from koeval._models import inference

    taken = seconds(lambda: run(rows, nli=True)) / len(rows)
    model, ids = inference.load_base("cpu").model, torch.randint(1000, 50_000, (1, 512))
    with torch.inference_mode():
        plain = min(seconds(lambda: model(input_ids=ids)) for _ in range(3))
    print(f"{taken:.1f} CPU seconds a summary: {taken / plain:.1f} plain passes over 512 tokens")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--nli", action="store_true")
    options = arguments.parse_args()
    rows = [row for row in records(OWN_DATA, "blind_summaries") if row["system"] == "free"]
    rows.sort(key=lambda row: abs(len(row["source"]) - 2000))
    run(rows[-1:], options.nli)
    if options.nli:
        in_plain_passes(rows[:TIMED_WITH_MODEL])
    else:
        news = "\n".join(row["text"] for row in records(options.data, "news_ntrex"))
        growth(news, rows[0]["prediction"])


if __name__ == "__main__":
    main()
