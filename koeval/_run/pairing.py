"""A paired comparison needs every system to answer the same questions."""

from dataclasses import replace

from koeval._corpus import Corpus, Row
from koeval._errors import InputError, first_few, unknown
from koeval._input.joining import landmarks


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
    for name in systems:
        _require_ids(systems, name, baseline)
        _require_ids(systems, baseline, name)
    base = systems[baseline]
    theirs = list(map(_known_of, base.values()))
    for name, own in systems.items():
        ours = [_known_of(own[id]) for id in base]
        for what in sorted({"references", "group", *ours[0].keys() & theirs[0].keys()}):
            here, there = ([each.get(what, "") for each in side] for side in (ours, theirs))
            if not (ids := [id for id, a, b in zip(base, here, there, strict=True) if a != b]):
                continue
            found = f"{name!r} and {baseline!r} differ in {what} at ids {first_few(ids, 3)}"
            if what == "group" or sorted(here) == sorted(there):
                raise InputError(f"{found}, so their rows do not line up. Give them shared ids.")
            if what in ("references", "source"):
                corpus.warnings.append(f"{found}. Check that their rows line up.")
    return replace(corpus, rows=rows), baseline


def _require_ids(systems: dict[str, dict[str, Row]], name: str, other: str) -> None:
    if absent := [id for id in systems[other] if id not in systems[name]]:
        raise InputError(
            f"{name!r} lacks {len(absent):,} of the {len(systems[other]):,} ids that "
            f"{other!r} has: {first_few(absent)}."
        )


def _known_of(row: Row) -> dict[str, str]:
    return landmarks(row) | {"references": "\n".join(sorted(row.references))}
