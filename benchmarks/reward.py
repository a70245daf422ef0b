"""What a reward costs for a batch of 32, beyond the analysis of its new texts."""

import statistics
import time

from data_sets import parser, speed_pairs
from kiwipiepy import Kiwi

from koeval.integrations import Reward

BATCH = 32
BATCHES = 50

if __name__ == "__main__":
    predictions, references = speed_pairs(parser(__doc__).parse_args().data)
    kiwi = Kiwi(load_multi_dict=False)
    for spec in ("rougeL", "bleu", "chrf", "koscore"):
        reward = Reward(spec)
        totals, overheads = [], []
        for first in range(0, BATCH * BATCHES, BATCH):
            batch = predictions[first : first + BATCH], references[first : first + BATCH]
            start = time.perf_counter()
            reward(*batch)
            middle = time.perf_counter()
            if spec != "chrf":
                list(kiwi.tokenize({*batch[0], *batch[1]}))
            totals.append(middle - start)
            overheads.append(2 * middle - start - time.perf_counter())
        total, overhead = (1000 * statistics.median(each) for each in (totals, overheads))
        print(f"{spec}: {total:.1f} ms a batch, of which {overhead:.1f} ms are not Kiwi's")
