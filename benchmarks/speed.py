"""koeval against its peers, in one process and on the same tokens: from strings to scores.

Each time is the best of some rounds. Intervals are off, and no run keeps a cache.
"""

import subprocess
import sys
import time

import bleuscore
import fastchrf
import jiwer
import numpy as np
import sacrebleu
import werpy
from data_sets import long_pairs, parser, records, speed_pairs
from fast_bleu import SelfBLEU
from kiwipiepy import Kiwi
from rouge_score import rouge_scorer
from rouge_score_rs import rouge_scorer as compiled_rouge
from rouge_score_rs.tokenizers import UnicodeTokenizer

import koeval

ROUGES = ["rouge1", "rouge2", "rougeL"]


class WhiteSpace:
    def tokenize(self, text):
        return text.split()


def best(*works, rounds=3):
    """The works take turns, so that a busy moment does not fall on one alone."""
    times = np.zeros((rounds, len(works)))
    for each_round in times:
        for place, work in enumerate(works):
            start = time.perf_counter()
            work()
            each_round[place] = time.perf_counter() - start
    return times.min(axis=0)


def show(work, against, ours, theirs):
    print(f"| {work} | {against} | {ours:.2f} s | {theirs:.2f} s | {theirs / ours:.2f}x |")


def score(predictions, references, metrics, mode="pretokenized"):
    return koeval.evaluate(predictions, references, metrics, mode=mode, intervals=False)


def as_tokens(pairs):
    """Morphemes with spaces between. Rows with an empty side go, since some peers refuse them."""
    tokenizer = koeval.Tokenizer("morpheme")
    sides = [map(" ".join, tokenizer.batch(side)) for side in pairs]
    return [list(side) for side in zip(*filter(all, zip(*sides, strict=True)), strict=True)]


def overlap(name, predictions, references):
    pairs = list(zip(references, predictions, strict=True))

    def compiled():
        bleuscore.compute([[each] for each in references], predictions)
        # Its own tokenizer, which cuts these texts at the spaces too, keeps it on its fast path.
        scorer = compiled_rouge.RougeScorer(ROUGES, tokenizer=UnicodeTokenizer())
        scorer.score_batch(references, predictions)
        fastchrf.pairwise_chrf([[each] for each in predictions], [[each] for each in references])
        werpy.wer(references, predictions)

    def usual():
        sacrebleu.corpus_bleu(predictions, [references], tokenize="none", force=True)
        sacrebleu.corpus_chrf(predictions, [references])
        scorer = rouge_scorer.RougeScorer(ROUGES, tokenizer=WhiteSpace())
        for pair in pairs:
            scorer.score(*pair)
        jiwer.wer(references, predictions)

    metrics = ["bleu", *ROUGES, "chrf", "wer"]
    ours, theirs = best(lambda: score(predictions, references, metrics), compiled, rounds=5)
    work = f"BLEU, ROUGE-1/2/L, chrF, WER: {name}"
    show(work, "bleuscore + rouge-score-rs + fastchrf + werpy", ours, theirs)
    show(work, "sacrebleu + rouge-score + jiwer", ours, *best(usual, rounds=1))


def ter(name, predictions, references):
    peer = sacrebleu.TER(case_sensitive=True)
    found = {}

    def theirs():
        pairs = zip(predictions, references, strict=True)
        found["theirs"] = np.array([peer.sentence_score(p, [r]).num_edits for p, r in pairs])

    def ours():
        found["ours"] = score(predictions, references, ["ter"])

    show(f"TER: {name}", "sacrebleu", *best(ours), *best(theirs, rounds=1))
    edits = (found["ours"].rows["ter"] * [len(each.split()) for each in references]).round()
    gaps = edits - found["theirs"]
    print(f"  equal edits on {(gaps == 0).mean():.2%} of {len(gaps):,} rows;", end=" ")
    print(f"koeval has fewer on {(gaps < 0).sum()} and more on {(gaps > 0).sum()}")
    if gaps.any():
        unequal = np.flatnonzero(gaps)
        # sacrebleu searches a band of its table only. With the band lifted, is any row left?
        sacrebleu.metrics.lib_ter._BEAM_WIDTH, band = 10**6, sacrebleu.metrics.lib_ter._BEAM_WIDTH
        small = [n for n in unequal if len(predictions[n]) * len(references[n]) < 1_000_000]
        left = sum(
            peer.sentence_score(predictions[n], [references[n]]).num_edits != edits[n]
            for n in small
        )
        sacrebleu.metrics.lib_ter._BEAM_WIDTH = band
        print(
            f"  without sacrebleu's beam, {left} of the {len(small)} shorter of those still differ"
        )


def self_bleu(replies):
    def ours(*sets):
        return lambda: [score(texts, None, ["self_bleu"]) for texts in sets]

    def theirs():
        SelfBLEU([text.split() for text in replies], {"4": (0.25,) * 4}).get_score()

    # Ten copies that share no token, so that the vocabulary grows too.
    copies = [[" ".join(f"{t}{n}" for t in text.split()) for text in replies] for n in range(10)]
    tenfold = [text for copy in copies for text in copy]
    small, each, large, peer = best(ours(replies), ours(*copies), ours(tenfold), theirs, rounds=5)
    show(f"Self-BLEU: {len(replies):,} replies", "fast-bleu", small, peer)
    # The best short run is one that Python's full garbage collection happened to skip.
    print(f"  ten times the rows take {10 * large / each:.1f}x the mean time of a copy,", end=" ")
    print(f"and {large / small:.1f}x the best time")


def capped(name, predictions, references, kiwi):
    distinct = list({*predictions, *references})
    metrics = ["bleu", *ROUGES, "distinct1", "distinct2", "entropy1"]
    ours, bare = best(
        lambda: score(predictions, references, metrics, "capped"),
        lambda: [None for _ in kiwi.tokenize(distinct)],
    )
    show(f"BLEU, ROUGE, Distinct, entropy, capped: {name}", "one bare Kiwi pass", ours, bare)
    print(f"  {ours / bare:.2f}x its time")


def start_up():
    def running(*arguments):
        return lambda: subprocess.run([sys.executable, *arguments], capture_output=True, check=True)

    times = best(running("-m", "koeval", "--help"), running("-c", "import pandas"), rounds=5)
    show("koeval --help", "import pandas", *times)


if __name__ == "__main__":
    parts = ["overlap", "ter", "self_bleu", "capped", "start"]
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments.add_argument("--long-ter-rows", type=int, default=20, help="sacrebleu is very slow")
    options = arguments.parse_args()
    workloads = {"sentences": speed_pairs(options.data), "long": long_pairs(options.data)}
    print("| Work | Against | koeval | Peer | Ratio |")
    for name, pairs in workloads.items() if {"overlap", "ter"} & set(options.only) else ():
        tokens = as_tokens(pairs)
        if "overlap" in options.only:
            overlap(name, *tokens)
        if "ter" in options.only:
            step = len(tokens[0]) // options.long_ter_rows + 1 if name == "long" else 1
            ter(name, *(side[::step] for side in tokens))
    if "self_bleu" in options.only:
        replies = [row["reference"] for row in records(options.data, "dialog_chatbot")]
        self_bleu(as_tokens([replies])[0][:10_000])
    if "capped" in options.only:
        kiwi = Kiwi(load_multi_dict=False)
        for name, pairs in workloads.items():
            capped(name, *pairs, kiwi)
    if "start" in options.only:
        start_up()
