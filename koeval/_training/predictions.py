"""Finds the text in a Trainer's predictions.

That depends on how they were made. The Trainer does not say, but the arrays mostly show it.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Literal

from koeval._training.arrays import IGNORED, Example, Ids, Vocabulary, unpadded_length
from koeval._util.errors import InputError
from koeval._util.messages import _

Kind = Literal["auto", "generated", "continued", "aligned", "next", "ctc"]
Pair = tuple[str, str]  # a prediction and its reference

Examples = Sequence[Example]
Guess = tuple[Kind, Kind | None]  # the likeliest kind, and another that is not ruled out


def answers_of(example: Example, kind: Kind, vocabulary: Vocabulary) -> list[Pair]:
    """One pair for each labelled answer in the row. A row of generated text has just one."""
    if kind == "generated":
        return [_until_end(example.predicted, example.labels, vocabulary)]
    if kind == "continued":
        return [_continued(example, vocabulary)]
    if kind == "ctc":
        return [_ctc(example, vocabulary)]
    return _aligned(_shifted(example) if kind == "next" else example, vocabulary)


def as_lines(turns: Sequence[Pair]) -> Pair:
    return "\n".join(turn[0] for turn in turns), "\n".join(turn[1] for turn in turns)


def _continued(example: Example, vocabulary: Vocabulary) -> Pair:
    """The prompt is the model's input, or else it is as long as the labels' leading -100s."""
    predicted, labels, inputs = example[:3]
    start = example.prompt_length
    if inputs is not None:
        if start and example.labels_are_inputs:
            raise InputError(
                _(
                    "The model's inputs hold the answers, so it generated what follows them. "
                    "Give it the prompts alone, or evaluate without predict_with_generate."
                )
            )
        start = unpadded_length(inputs)
    elif not start:
        raise InputError(
            _(
                "The labels do not show where the prompt ends. Add "
                'include_for_metrics=["inputs"] to the training arguments.'
            )
        )
    # An end token right after the prompt means an empty answer.
    answer = predicted[start:]
    return _until_end([] if answer[:1] == [vocabulary.end] else answer, labels, vocabulary)


def _aligned(example: Example, vocabulary: Vocabulary) -> list[Pair]:
    """Only the places that have a label are scored."""
    predicted, labels = example.predicted, example.labels
    if len(predicted) != len(labels):
        raise InputError(
            _(
                "The predictions have {predicted:,} places and the labels {labels:,}, so "
                "they were not made place by place.",
                predicted=len(predicted),
                labels=len(labels),
            )
        )
    unlabelled = {IGNORED, vocabulary.padding} - {vocabulary.end}
    ends = [place + 1 for place, n in enumerate(labels) if n == vocabulary.end]
    turns = []
    for start, end in pairwise([0, *ends, len(labels)]):
        places = [place for place in range(start, end) if labels[place] not in unlabelled]
        turn = _until_end([predicted[p] for p in places], [labels[p] for p in places], vocabulary)
        turns += [turn] if turn[1] else []
    return turns


def _shifted(example: Example) -> Example:
    """A causal model predicts the next label, so the labels move left by one."""
    labels = example.labels[1:]
    was_cut = len(example.predicted) == len(labels)
    predicted = example.predicted if was_cut else example.predicted[:-1]
    return example._replace(predicted=predicted, labels=labels)


def _ctc(example: Example, vocabulary: Vocabulary) -> Pair:
    """Merges repeated frames, then drops the blanks. Repeats in a label are kept."""
    merged = [n for n, _repeats in groupby(example.predicted)]
    return vocabulary.text(merged), vocabulary.text(example.labels)


def _until_end(predicted: Ids, labels: Ids, vocabulary: Vocabulary) -> Pair:
    return vocabulary.text(vocabulary.until_end(predicted)), vocabulary.text(
        vocabulary.until_end(labels)
    )


def guess_kind(examples: Examples, vocabulary: Vocabulary) -> Guess:
    if vocabulary.is_ctc:
        return "ctc", None
    rows = [each for each in examples if vocabulary.count(each.labels)]
    if not rows:
        return "generated", None
    # A caller may have cut off a causal model's last place, which predicts no label.
    spare = {len(each.labels) - len(each.predicted) for each in examples}
    forced = _by_place(rows, vocabulary) if spare in ({0}, {1}) else None
    if spare == {1} and forced and forced[0] != "next":
        forced = None
    if rows[0].from_logits:
        return forced or ("generated", "ctc")
    if all(map(_begins_with_input, rows)):
        return "continued", None
    free = _generated_or_continued(rows, vocabulary)
    goes_on = any(_goes_on_after_end(each, vocabulary) for each in rows)
    if forced is None or (not goes_on and _shows_generation(rows, vocabulary)):
        return free
    if goes_on or forced[0] == "next":
        return forced
    if _matches_from_start(rows, vocabulary) > _matches(rows, vocabulary):
        return free
    # Either text ran past its label and then ended, or unlabelled places hold guesses.
    overruns = [each for each in rows if _overruns(each, vocabulary)]
    if overruns and all(each.predicted[-1] in vocabulary.controls for each in overruns):
        return free[0], "aligned"
    return "aligned", free[0] if overruns else None


def were_given_the_answers(examples: Examples, vocabulary: Vocabulary) -> bool:
    """Seq2SeqTrainer generates after all of `input_ids`, even if they end with the answer."""
    repeat = all(
        label in (n, IGNORED, vocabulary.padding)
        for each in examples
        for n, label in zip(each.predicted, each.labels, strict=False)
    )
    return repeat and any(_overruns(each, vocabulary) for each in examples)


def _by_place(rows: Examples, vocabulary: Vocabulary) -> Guess:
    """Under teacher forcing: does a position predict its own label, or the next one?"""
    if all(each.labels_are_inputs and len(each.inputs or ()) == len(each.labels) for each in rows):
        return "next", None
    here, ahead = _matches(rows, vocabulary), _matches(rows, vocabulary, shift=1)
    if ahead > here:
        return "next", None
    if not all(each.prompt_length for each in rows):
        return "aligned", None
    # An untrained causal model repeats its input, which looks like perfect alignment.
    return ("next", None) if ahead == here and rows[0].from_logits else ("aligned", "next")


def _generated_or_continued(rows: Examples, vocabulary: Vocabulary) -> Guess:
    """Leading -100s stand for a prompt, unless it was taken off or they are padding."""
    if not all(0 < each.prompt_length < len(each.predicted) for each in rows):
        return "generated", None
    if _matches_from_start(rows, vocabulary) <= _matches(rows, vocabulary):
        return "continued", None
    has_more = all(vocabulary.count(each.predicted[each.prompt_length :]) for each in rows)
    is_blanked = all(not vocabulary.count(each.predicted[: each.prompt_length]) for each in rows)
    return "generated", "continued" if has_more and not is_blanked else None


def _shows_generation(rows: Examples, vocabulary: Vocabulary) -> bool:
    """Looks for a decoder's start token, or for Seq2SeqTrainer's padding of the labels."""
    return all(each.labels[-1] == vocabulary.padding for each in rows) or all(
        each.predicted[0] in vocabulary.controls
        and each.labels[0] not in (each.predicted[0], IGNORED)
        for each in rows
    )


def _matches(rows: Examples, vocabulary: Vocabulary, shift: int = 0) -> int:
    """How many tokens equal the label at their place, or `shift` places on."""
    return sum(vocabulary.count(_same(each.predicted, each.labels[shift:])) for each in rows)


def _matches_from_start(rows: Examples, vocabulary: Vocabulary) -> int:
    texts = (map(vocabulary.until_end, (each.predicted, each.labels)) for each in rows)
    return sum(vocabulary.count(_same(*pair)) for pair in texts)


def _same(predicted: Ids, labels: Ids) -> Ids:
    return [n for n, label in zip(predicted, labels, strict=False) if n == label]


def _begins_with_input(example: Example) -> bool:
    predicted, labels, inputs = example[:3]
    size = unpadded_length(inputs or [])
    if not inputs or predicted[:size] != inputs[:size] or unpadded_length(predicted) <= size:
        return False
    # An encoder-decoder may be right to repeat its input.
    return len(predicted) != len(labels) or labels[:size] != inputs[:size]


def _goes_on_after_end(example: Example, vocabulary: Vocabulary) -> bool:
    """If so, it was not generated: generation stops at the end token."""
    answer = example.predicted[example.prompt_length :]
    return vocabulary.count(answer) > vocabulary.count(vocabulary.until_end(answer))


def _overruns(example: Example, vocabulary: Vocabulary) -> bool:
    return vocabulary.count(example.predicted[unpadded_length(example.labels) :]) > 0
