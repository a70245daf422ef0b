"""Time and peak memory of `koeval score` on 100,000 and on 1,000,000 pairs, with intervals.

Each pair is a real one with two of its words replaced at random, so that nearly every text is new
and no cache helps.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from data_sets import parser, speed_pairs


def write_pairs(path, pairs, count):
    chance = random.Random(0)
    words = [word for side in pairs for text in side for word in text.split()]

    def varied(text):
        parts = text.split() or [""]
        for _ in range(2):
            parts[chance.randrange(len(parts))] = chance.choice(words)
        return " ".join(parts)

    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            prediction, reference = (varied(side[number % len(side)]) for side in pairs)
            row = {"id": f"row-{number}", "prediction": prediction, "reference": reference}
            file.write(json.dumps(row, ensure_ascii=False) + "\n")


def measure(path, mode):
    command = [sys.executable, "-m", "koeval", "score", str(path), "--mode", mode]
    start = time.perf_counter()
    process = subprocess.Popen(
        [*command, "-m", "bleu", "-m", "rougeL", "-m", "distinct2"],
        stdout=subprocess.DEVNULL,
        env={**os.environ, "KOEVAL_CACHE": tempfile.mkdtemp(dir=path.parent)},  # an empty one
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("koeval failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--mode", default="capped")
    options = arguments.parse_args()
    real = speed_pairs(options.data)
    times = []
    with tempfile.TemporaryDirectory() as folder:
        for count in (100_000, 1_000_000):
            write_pairs(path := Path(folder, "pairs.jsonl"), real, count)
            seconds, cpu, gigabytes = measure(path, options.mode)
            times.append((seconds, cpu))
            print(f"{count:,} pairs: {seconds:.0f} s, {cpu:.0f} s of CPU, {gigabytes:.2f} GB")
    wall, cpu = (large / small for small, large in zip(*times, strict=True))
    print(f"ten times the rows: {wall:.1f}x the time, {cpu:.1f}x the CPU")
