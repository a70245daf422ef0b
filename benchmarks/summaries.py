"""How well a checker tells faithful summaries from wrong ones, and true statements from false.

The blind set's flag rates go to koeval/_claims/measured.json, from which koeval quotes them.
"""

import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
from data_sets import parser, records
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

import koeval
from koeval._claims.weights import MEASURED_FILE, measured
from koeval._models import inference

OWN_DATA = Path(__file__).parent / "data"
SAMPLE = 400  # of the statements and of the pairs of sentences
METRICS = ("faithfulness", "unsupported", "coverage", "summary_score")


def scored(rows: list[dict], model: str | None, metrics=METRICS) -> tuple[pd.DataFrame, ...]:
    """The rows with their values, and the findings of `unsupported`. No reference is used."""
    specs = {f"{name}:model={model}" if model else name: name for name in metrics}
    frame = pd.DataFrame(rows).drop(columns="references", errors="ignore")
    result = koeval.evaluate(
        list(frame.prediction), sources=list(frame.source), metrics=list(specs), intervals=False
    )
    values = {name: result.rows[spec].to_numpy() for spec, name in specs.items()}
    findings = result.findings()
    return frame.assign(**values), findings[findings.metric.str.startswith("unsupported")]


def auc(right: pd.DataFrame, wrong: pd.DataFrame) -> float:
    values = pd.concat([right, wrong]).faithfulness.fillna(1)
    return roc_auc_score([1] * len(right) + [0] * len(wrong), values)


def wins(rows: pd.DataFrame, metric: str, other: str) -> float:
    """How often the free summary of a source scores above another. A tie counts for half."""
    table = rows.pivot(index="id", columns="system", values=metric)
    if other not in table:
        return np.nan
    return float((1 + np.sign(table["free"] - table[other])).mean() / 2)


def figures(rows: pd.DataFrame, findings: pd.DataFrame) -> dict[str, float]:
    free, wrong = rows[rows.system == "free"], rows[rows.system == "unfaithful"]
    faithful = rows[rows.system.isin(["free", "close"])]
    on_error = [
        any(
            (at := row.prediction.find(error["span"])) < each.end
            and each.start < at + len(error["span"])
            for error in row.errors
        )
        for each in findings.itertuples()
        if int(each.id) in rows.index and (row := rows.loc[int(each.id)]).system != "omitting"
    ]
    return {
        "auc_free": auc(free, wrong),
        "auc_faithful": auc(faithful, wrong),
        "unfaithful_flagged": wrong.unsupported.mean(),
        "faithful_flagged": faithful.unsupported.mean(),
        "findings_on_an_error": np.mean(on_error or np.nan),
        "score_free_above_unfaithful": wins(rows, "summary_score", "unfaithful"),
        "score_free_above_omitting": wins(rows, "summary_score", "omitting"),
        "coverage_free_above_omitting": wins(rows, "coverage", "omitting"),
    }


def blind(model: str | None) -> None:
    rows = records(OWN_DATA, "blind_summaries")
    if model not in (None, "nli"):  # a baseline's coverage is not worth its time
        rows = [row for row in rows if row["system"] != "omitting"]
    rows, findings = scored(rows, model)
    parts = {"all": rows, **dict(list(rows.groupby("medium")))}
    table = pd.DataFrame({name: figures(own, findings) for name, own in parts.items()})
    print(table.round(2), f"\n{rows.id.nunique()} sources")
    if model in (None, "nli"):
        rates = table["all"][["unfaithful_flagged", "faithful_flagged"]].round(2).to_dict()
        MEASURED_FILE.write_text(
            json.dumps(measured() | {model or "rules": rates}, indent=2) + "\n"
        )


def labelled_sets(folder: Path) -> dict[str, list[dict]]:
    """Rows with a `source`, a `prediction`, and whether it is `supported`."""
    summaries = {row["id"]: row for row in records(folder, "summaries_dialogsum")}
    dialogues = [
        summaries[row["id"]] | {"supported": row["faithful"]}
        for row in records(folder, "labels_dialogsum")
        if row["faithful"] is not None
    ]
    statements = [row for row in records(folder, "claims_boolq") if row["form"] == "statement"]
    pairs = [
        {"source": r["premise"], "prediction": r["hypothesis"], "supported": is_entailed}
        for r in records(folder, "nli_kornli")
        for is_entailed in [r["label"] == "entailment"]
        if r["id"].startswith("test")  # the base model may have seen the dev part
    ]
    return {
        "labels_dialogsum": dialogues,
        "claims_boolq": random.Random(0).sample(statements, SAMPLE),
        "nli_kornli": random.Random(0).sample(pairs, SAMPLE),
    }


def plain_pairs(rows: list[dict]) -> None:
    """The base model's own probability of entailment, with nothing of koeval's around it."""
    pairs = [(row["source"], row["prediction"]) for row in rows]
    found = inference.load(inference.BASE_MODEL, None).infer(pairs)
    entailed = softmax([found[pair][:3] for pair in pairs], axis=1)[:, 0]
    print(f"The plain model: AUC {roc_auc_score([r['supported'] for r in rows], entailed):.3f}")


def pasted_turns(folder: Path, model: str | None) -> None:
    """A person's summary of a dialogue, against its two longest turns."""
    rows = []
    for row in records(folder, "summaries_dialogsum")[: 40 if model else None]:
        pasted = "\n".join(sorted(row["source"].splitlines(), key=len)[-2:])
        for system, text in (("free", row["references"][0]), ("pasted", pasted)):
            rows.append(row | {"system": system, "prediction": text})
    rows, _ = scored(rows, model)
    print(
        f"A person's summary scores above pasted turns: {wins(rows, 'summary_score', 'pasted'):.0%}"
    )
    print(f"People's summaries flagged: {rows[rows.system == 'free'].unsupported.mean():.0%}")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", help="nli, or an inference model; slow on a CPU")
    arguments.add_argument("--sets", nargs="+", default=["blind", "labelled", "pasted"])
    options = arguments.parse_args()
    if "blind" in options.sets:
        blind(options.model)
    for name, own in labelled_sets(options.data).items():
        if {"labelled", name} & set(options.sets):
            rows, _ = scored(own, options.model, METRICS[:2])
            right, wrong = rows[rows.supported], rows[~rows.supported]
            flagged = f"flags {wrong.unsupported.mean():.0%} and {right.unsupported.mean():.0%}"
            print(f"{name}: AUC {auc(right, wrong):.3f} on {len(rows)} rows; {flagged}")
    if "plain" in options.sets:
        plain_pairs(labelled_sets(options.data)["nli_kornli"])
    if "pasted" in options.sets:
        pasted_turns(options.data, options.model)


if __name__ == "__main__":
    main()
