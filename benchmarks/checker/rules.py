"""Fits how far each rule is trusted in a document: so far that half of its flags lie on an error.

One summary in three is taken to be wrong. The training sources and genres.jsonl count equally:
the first have long sources and subtle errors, and the second short sources and plainer errors.
"""

from collections import defaultdict

from claim_data import (
    GENRES,
    batch,
    is_short,
    lies_on_an_error,
    records,
    save_weights,
    sources,
    summaries,
)

from koeval._claims.rules import rule_findings
from koeval._korean.findings import SURE
from koeval.metrics._claim_checking import source_cases

TRUSTS = (1.0, 0.9, 0.8, 0.7, 0.6)
NEVER_FLAGS = 0.25  # its findings only lower the score a little


def findings_of(rows: list[dict]) -> list[tuple[str, float, bool, float]]:
    """Each with its rule, its confidence, whether it lies on an error, and its row's weight."""
    wrong = sum(bool(row["errors"]) for row in rows)
    cases = source_cases(batch([r["prediction"] for r in rows], [r["source"] for r in rows]))
    return [
        (rule, each.confidence, lies_on_an_error(row, each.start, each.end), weight)
        for row, case in zip(rows, cases, strict=True)
        for weight in [1 / 6 / wrong if row["errors"] else 2 / 6 / (len(rows) - wrong)]
        for own in rule_findings(case)
        for rule, each in own.items()
    ]


def main() -> None:
    by_rule = defaultdict(list)
    for rows in (
        [row for each in sources(False) if not is_short(each) for row in summaries(each)],
        records(GENRES),
    ):
        for rule, *finding in findings_of(rows):
            by_rule[rule].append(finding)
    by_rule.pop("unrelated", None)  # these sets have no summary of another document
    trusts = dict.fromkeys(sorted(by_rule), NEVER_FLAGS)
    for rule in trusts:
        for trust in TRUSTS:
            flags = [each for each in by_rule[rule] if each[0] * trust >= SURE]
            count = sum(weight for *_, weight in flags)
            right = sum(weight for _, is_right, weight in flags if is_right)
            print(
                f"{rule}, trust {trust}: {count:.1%} of summaries, {right / (count or 1):.0%} right"
            )
            if right > count / 2 and flags:
                trusts[rule] = trust
                break
    save_weights("trust_in_rules", trusts)


if __name__ == "__main__":
    main()
