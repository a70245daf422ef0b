"""koeval's BERTScore against the bert-score package: the largest difference, and the speed."""

import time

import bert_score
import numpy as np
from data_sets import parser, records

import koeval

MODEL = "google-bert/bert-base-multilingual-cased"

if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--rows", type=int, help="only the first so many")
    options = arguments.parse_args()
    rows = records(options.data, "rated_commongen")[: options.rows]
    predictions, references = [r["prediction"] for r in rows], [r["references"] for r in rows]

    def ours(count):
        result = koeval.evaluate(
            predictions[:count], references[:count], [f"bertscore:model={MODEL}"], intervals=False
        )
        return result.rows.iloc[:, -1].to_numpy()

    scorer = bert_score.BERTScorer(model_type=MODEL, num_layers=9)

    def theirs(count):
        return scorer.score(predictions[:count], references[:count])[2].numpy()

    seconds, values = [], []
    for score in (ours, theirs):
        score(4)  # loading the model is not timed
        start = time.perf_counter()
        values.append(score(len(rows)))
        seconds.append(time.perf_counter() - start)
    print(f"{len(rows):,} rows: koeval {seconds[0]:.1f} s, bert-score {seconds[1]:.1f} s")
    print(f"ratio {seconds[1] / seconds[0]:.2f}x")
    print(f"largest difference {np.abs(values[0] - values[1]).max():.1e}")
