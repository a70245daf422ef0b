"""Which part of a model's output answers to the labels. That depends on how it was made."""

from collections.abc import Callable, Sequence
from itertools import groupby, pairwise
from typing import Literal

from koeval._errors import InputError
from koeval._training.arrays import IGNORED, Example, Ids, unpadded_length
from koeval._training.spelling import Speller

Kind = Literal["auto", "generated", "continued", "aligned", "next", "ctc"]
Pair = tuple[str, str]  # a prediction and its reference


def pairs(examples: Sequence[Example], kind: Kind, speller: Speller) -> list[Pair]:
    return [_READERS[kind](example, speller) for example in examples]


def _generated(example: Example, speller: Speller) -> Pair:
    return _until_end(example.predicted, example.labels, speller)


def _continued(example: Example, speller: Speller) -> Pair:
    """The prompt is the model's input, or else it is as long as the labels' leading -100s."""
    predicted, labels, inputs, _ = example
    start = example.prompt_length
    if inputs is not None:
        if start and example.labels_are_inputs:
            raise InputError(
                "The model's inputs hold the answers, so it generated what follows them. "
                "Give it the prompts alone, or evaluate without predict_with_generate."
            )
        start = unpadded_length(inputs)
    elif not start:
        raise InputError(
            "The labels do not show where the prompt ends. "
            'Add include_for_metrics=["inputs"] to the training arguments.'
        )
    # What follows a prompt has begun, so an end token there is an empty answer.
    answer = predicted[start:]
    return _until_end([] if answer[:1] == [speller.end] else answer, labels, speller)


def _aligned(example: Example, speller: Speller) -> Pair:
    """Only places with a label count. Each labelled turn of a conversation becomes a line."""
    predicted, labels = example.predicted, example.labels
    if len(predicted) != len(labels):
        raise InputError(
            f"The predictions have {len(predicted):,} places and the labels {len(labels):,}, "
            "so they were not made place by place."
        )
    unlabelled = {IGNORED, speller.padding} - {speller.end}
    ends = [place + 1 for place, n in enumerate(labels) if n == speller.end]
    turns = []
    for start, end in pairwise([0, *ends, len(labels)]):
        places = [place for place in range(start, end) if labels[place] not in unlabelled]
        turn = _until_end([predicted[p] for p in places], [labels[p] for p in places], speller)
        turns += [turn] if turn[1] else []
    return "\n".join(turn[0] for turn in turns), "\n".join(turn[1] for turn in turns)


def _next(example: Example, speller: Speller) -> Pair:
    """Each place predicts the next label, and nothing predicts the first."""
    labels = example.labels[1:]
    was_cut = len(example.predicted) == len(labels)
    predicted = example.predicted if was_cut else example.predicted[:-1]
    return _aligned(example._replace(predicted=predicted, labels=labels), speller)


def _ctc(example: Example, speller: Speller) -> Pair:
    """Repeated frames merge before the blanks go, and letters repeated in a label stay."""
    merged = [n for n, _ in groupby(example.predicted)]
    return speller.text(merged), speller.text(example.labels)


_READERS: dict[Kind, Callable[[Example, Speller], Pair]] = {
    "generated": _generated,
    "continued": _continued,
    "aligned": _aligned,
    "next": _next,
    "ctc": _ctc,
}


def _until_end(predicted: Ids, labels: Ids, speller: Speller) -> Pair:
    return speller.text(speller.until_end(predicted)), speller.text(speller.until_end(labels))
