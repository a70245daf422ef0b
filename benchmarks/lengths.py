"""Each metric's cost on rows of the usual length, on rows ten times as long, and on loops.

Texts are analysed beforehand, so the figures are the metrics' own. The long rows hold the same text
as the usual ones, joined in tens: a metric whose cost is linear takes 1x the time on them.
"""

import time
import tracemalloc

from data_sets import parser, records

from koeval._corpus import Corpus, Row
from koeval._run.engine import run
from koeval._run.settings import Settings
from koeval._text.analyzer import AnalysisCache
from koeval.metrics._registry import registered, usual_names

ROWS = 100


def rows_of(triples):
    return [Row("system", str(n), p, (r,), s) for n, (p, r, s) in enumerate(triples)]


def cost(spec, rows, cache):
    def work():
        return run(Corpus(rows), Settings(metrics=[spec]), cache).by_system

    work()  # fills the cache, and loads any model
    start = time.process_time()
    work()
    seconds = time.process_time() - start
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return seconds, peak / 1e6


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("specs", nargs="*", help="these, in place of the model-free metrics")
    options = arguments.parse_args()
    real = records(options.data, "summaries_dialogsum")[:ROWS]
    usual = [(row["prediction"], row["references"][0], row["source"]) for row in real]
    tens = [list(map("\n".join, zip(*usual[n : n + 10], strict=True))) for n in range(0, ROWS, 10)]
    loops = ["네 " * 5000, "ㅋ" * 20_000, "감사합니다. " * 2500, "1" * 20_000]
    degenerate = [(loop, other, other) for loop in loops for other in (tens[0][1], loop[:5000])]
    corpora = list(map(rows_of, (usual, tens, degenerate)))
    specs = options.specs or [
        usual_names(cls)[-1] for cls in registered() if cls.card.family not in ("model", "fluency")
    ]
    cache = AnalysisCache()
    print("| Metric | Usual, ms | Ten times as long | 8 loops, s | Peak MB |")
    for spec in specs:
        (short, long, looping), peaks = zip(
            *(cost(spec, rows, cache) for rows in corpora), strict=True
        )
        cells = [
            f"{1000 * short:.0f}",
            f"{long / short:.1f}x",
            f"{looping:.2f}",
            f"{max(peaks):.0f}",
        ]
        print("|", " | ".join([spec, *cells]), "|")
