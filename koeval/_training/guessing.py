"""A Trainer does not say how its predictions were made, but the arrays mostly show it."""

from collections.abc import Sequence

from koeval._training.arrays import IGNORED, Example, Ids, unpadded_length
from koeval._training.outputs import Kind
from koeval._training.spelling import Speller

Examples = Sequence[Example]
Guess = tuple[Kind, Kind | None]  # the likeliest kind, and another that is not ruled out


def guess(examples: Examples, speller: Speller) -> Guess:
    if speller.is_ctc:
        return "ctc", None
    rows = [each for each in examples if speller.count(each.labels)]
    if not rows:
        return "generated", None
    # A caller may have cut off a causal model's last place, which predicts no label.
    spare = {len(each.labels) - len(each.predicted) for each in examples}
    forced = _by_place(rows, speller) if spare in ({0}, {1}) else None
    if spare == {1} and forced and forced[0] != "next":
        forced = None
    if rows[0].from_logits:
        return forced or ("generated", "ctc")
    if all(map(_begins_with_input, rows)):
        return "continued", None
    free = _generated_or_continued(rows, speller)
    goes_on = any(_goes_on_after_end(each, speller) for each in rows)
    if forced is None or (not goes_on and _shows_generation(rows, speller)):
        return free
    if goes_on or forced[0] == "next":
        return forced
    if _fit_from_start(rows, speller) > _fit(rows, speller):
        return free
    # Either text ran past its label and then ended, or unlabelled places hold guesses.
    overruns = [each for each in rows if _overruns(each, speller)]
    if overruns and all(each.predicted[-1] in speller.controls for each in overruns):
        return free[0], "aligned"
    return "aligned", free[0] if overruns else None


def were_given_the_answers(examples: Examples, speller: Speller) -> bool:
    """Seq2SeqTrainer generates after all of `input_ids`, even if they end with the answer."""
    repeat = all(
        label in (n, IGNORED, speller.padding)
        for each in examples
        for n, label in zip(each.predicted, each.labels, strict=False)
    )
    return repeat and any(_overruns(each, speller) for each in examples)


def _by_place(rows: Examples, speller: Speller) -> Guess:
    """If each place was predicted from the labels before it: the same place, or the next?"""
    if all(each.labels_are_inputs and len(each.inputs or ()) == len(each.labels) for each in rows):
        return "next", None
    here, ahead = _fit(rows, speller), _fit(rows, speller, shift=1)
    if ahead > here:
        return "next", None
    if not all(each.prompt_length for each in rows):
        return "aligned", None
    # An untrained causal model repeats its input, which looks like perfect alignment.
    return ("next", None) if ahead == here and rows[0].from_logits else ("aligned", "next")


def _generated_or_continued(rows: Examples, speller: Speller) -> Guess:
    """Leading -100s stand for a prompt, unless it was taken off or they are padding."""
    if not all(0 < each.prompt_length < len(each.predicted) for each in rows):
        return "generated", None
    if _fit_from_start(rows, speller) <= _fit(rows, speller):
        return "continued", None
    has_more = all(speller.count(each.predicted[each.prompt_length :]) for each in rows)
    is_blanked = all(not speller.count(each.predicted[: each.prompt_length]) for each in rows)
    return "generated", "continued" if has_more and not is_blanked else None


def _shows_generation(rows: Examples, speller: Speller) -> bool:
    """A decoder's start token, or the padding that Seq2SeqTrainer adds to the labels."""
    return all(each.labels[-1] == speller.padding for each in rows) or all(
        each.predicted[0] in speller.controls and each.labels[0] not in (each.predicted[0], IGNORED)
        for each in rows
    )


def _fit(rows: Examples, speller: Speller, shift: int = 0) -> int:
    """How many tokens equal the label at their place, or `shift` places on."""
    return sum(speller.count(_same(each.predicted, each.labels[shift:])) for each in rows)


def _fit_from_start(rows: Examples, speller: Speller) -> int:
    texts = (map(speller.until_end, (each.predicted, each.labels)) for each in rows)
    return sum(speller.count(_same(*pair)) for pair in texts)


def _same(predicted: Ids, labels: Ids) -> Ids:
    return [n for n, label in zip(predicted, labels, strict=False) if n == label]


def _begins_with_input(example: Example) -> bool:
    predicted, labels, inputs, _ = example
    size = unpadded_length(inputs or [])
    if not inputs or predicted[:size] != inputs[:size] or unpadded_length(predicted) <= size:
        return False
    # An encoder-decoder may be right to repeat its input.
    return len(predicted) != len(labels) or labels[:size] != inputs[:size]


def _goes_on_after_end(example: Example, speller: Speller) -> bool:
    """Generation would have stopped at the end token."""
    answer = example.predicted[example.prompt_length :]
    return speller.count(answer) > speller.count(speller.until_end(answer))


def _overruns(example: Example, speller: Speller) -> bool:
    return speller.count(example.predicted[unpadded_length(example.labels) :]) > 0
