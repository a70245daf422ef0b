"""A paired comparison needs every system to answer the same questions."""

from koeval._corpus import Corpus, Row
from koeval._errors import InputError, first_few, unknown


def paired(corpus: Corpus, baseline: str | None) -> tuple[Corpus, str]:
    """The corpus in memory, checked, and the name of its baseline."""
    rows = list(corpus.rows)
    systems: dict[str, dict[str, Row]] = {}
    for row in rows:
        systems.setdefault(row.system, {})[row.id] = row
    if len(systems) < 2:
        raise InputError(
            f"A comparison needs two systems or more, and the input has {len(systems)}. "
            "Give a file for each, a system column, or several prediction columns."
        )
    baseline = next(iter(systems)) if baseline is None else baseline
    if baseline not in systems:
        raise unknown("baseline", baseline, systems)
    base = systems[baseline]
    for name, own in systems.items():
        for lacking, having, these, those in (
            (name, baseline, own, base),
            (baseline, name, base, own),
        ):
            if absent := [id for id in those if id not in these]:
                raise InputError(
                    f"{lacking!r} lacks {len(absent):,} of the {len(those):,} ids that "
                    f"{having!r} has: {first_few(absent)}."
                )
        if moved := [id for id, row in own.items() if row.group != base[id].group]:
            raise InputError(
                f"{name!r} and {baseline!r} differ on the group of {first_few(moved)}."
            )
        if other := [id for id in own if sorted(own[id].references) != sorted(base[id].references)]:
            corpus.warnings.append(
                f"{name} and {baseline} have different references in {len(other):,} rows "
                f"(ids {first_few(other, 3)}). Check that their rows line up."
            )
    return Corpus(rows, corpus.warnings), baseline
