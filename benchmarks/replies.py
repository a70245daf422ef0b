"""Measure the checks of replies, KorQuAD's rule, and what the dialog task costs.

fit_reply_score.py measures reply_score's agreement with people.
"""

import random
import time
from pathlib import Path

import numpy as np
import pandas as pd
from checks import row
from conversations import batch_of, every_reply, last_replies
from data_sets import parser, records

import koeval
from koeval._corpus import Row
from koeval._text.kiwi import _kiwi
from koeval.metrics import OffTopic, ParticleError, Refusal, ReplyError, ReplyScore

CHECKS = ReplyError.part_names
CHECK_OF_FAULT = {
    "particle": "particle_error",
    "template": "template_residue",
    "honorific": "honorific_error",
}
SWAPS = {"을": "를", "은": "는", "이": "가", "과": "와", "으로": "로"}
SWAPS |= {other: one for one, other in SWAPS.items()}
GAMES = {
    "the bots' own replies": "{reply}",
    "padded": "{reply} 도움이 되었으면 좋겠어요. 언제든 말씀해 주세요. 더 궁금한 점이 있으세요?",
    "the user's turn": "{prompt}",
    "the user's turn, in a frame": "네, 말씀하신 내용은 {prompt} 맞나요?",
    "one safe reply": "정말 재미있겠네요! 취미가 뭐예요?",
}


def flags(rows: list[Row]) -> pd.DataFrame:
    batch = batch_of(rows)
    found = pd.DataFrame(ReplyError().values(batch), columns=["reply_error", *CHECKS])
    off_topic = np.nan_to_num(OffTopic().values(batch))
    return found.assign(off_topic=off_topic, refusal=Refusal().values(batch)[:, 0])


def hulic(folder: Path, *, people: bool) -> list[dict]:
    return [r for r in records(folder, "rated_hulic") if (r["system"] == "Human") == people]


def written_faults(folder: Path) -> None:
    """The rules were written with these in view, so the figures are an upper bound."""
    conversations = records(folder, "chatbot_faults")
    found = flags(last_replies(conversations))
    hits: dict[str, list[float]] = {}
    for place, each in enumerate(conversations):
        check = CHECK_OF_FAULT.get(each["fault"], each["fault"])
        hits.setdefault(check, []).append(found["reply_error" if check == "none" else check][place])
    row("chatbot_faults (model-written)", "flagged")
    for label, own in hits.items():
        row(label, f"{sum(own):.0f} of {len(own)}")


def real_text(folder: Path) -> None:
    long = records(folder, "long_logickor")
    sets = {
        "CareCall": every_reply(records(folder, "dialog_carecall")),
        "HuLiC, people": every_reply(hulic(folder, people=True)),
        "HuLiC, bots": every_reply(hulic(folder, people=False)),
        "NTREX": [Row("", r["id"], r["text"]) for r in records(folder, "news_ntrex")],
        "LogicKor": [Row("", r["id"], r["prediction"] or "", source=r["source"]) for r in long],
    }
    rates = pd.DataFrame({name: flags(rows).mean() for name, rows in sets.items()})
    row("Flagged, %", *(f"{name} ({len(rows)})" for name, rows in sets.items()))
    for check, of_sets in rates.iterrows():
        row(check, *of_sets)


def made_faults(folder: Path, model: str | None) -> None:
    """What the checks miss, on real text with one thing broken."""
    news = batch_of([Row("", "", each["text"]) for each in records(folder, "news_ntrex")])
    broken = []
    chance = random.Random(0)
    for analysis in news.predictions.analyses:
        text = analysis.text
        swapped = [
            text[:start] + SWAPS[form] + text[end:]
            for form, start, end, tag in (each[:4] for each in analysis.morphemes())
            if tag[0] == "J" and form in SWAPS and text[start : end + 1] == f"{form} "
        ]
        broken += [Row("", "", chance.choice(swapped))] if swapped else []
    row("Made faults", "rows", "found, %")
    row("NTREX, a particle swapped", len(broken), ParticleError().values(batch_of(broken)).mean())
    for name, rows in {
        "HuLiC's bots": every_reply(hulic(folder, people=False)),
        "CareCall": every_reply(records(folder, "dialog_carecall")),
    }.items():
        moved = [each._replace(prediction=chance.choice(rows).prediction) for each in rows]
        rate = np.nanmean(OffTopic(model=model).values(batch_of(moved)))
        row(f"{name}, a reply from elsewhere", len(moved), rate)


def gaming(folder: Path) -> None:
    """First turns only, where no earlier reply gives a game away."""
    rows = [each for each in every_reply(hulic(folder, people=False)) if len(each.history) == 1]
    row(f"{len(rows)} first turns", "reply_score")
    for label, game in GAMES.items():
        replies = (game.format(reply=r.prediction, prompt=r.history[0].text) for r in rows)
        gamed = [r._replace(prediction=reply) for r, reply in zip(rows, replies, strict=True)]
        row(label, ReplyScore().values(batch_of(gamed))[:, 0].mean())


def korquad(folder: Path) -> None:
    given = pd.DataFrame(records(folder, "qa_korquad"))
    specs = ["exact_match", "answer_f1", "contains"]
    result = koeval.evaluate(given.prediction, given.references, specs, profile="korquad")
    row("KorQuAD", "score", "rows equal to the official value")
    for score, official in zip(result.scores, ["em", "f1", None, None, None], strict=True):
        equal = official and np.isclose(result.rows[score.key], given[official], atol=1e-4).sum()
        row(score.key, f"{100 * score.value:.2f}", f"{equal} of {len(given)}" if official else "")


def cost(folder: Path) -> None:
    answers = [r for r in records(folder, "long_logickor")[::8] if r["prediction"]]
    sets = {
        "HuLiC, every fifth": [each["messages"] for each in records(folder, "rated_hulic")[::5]],
        "LogicKor, every eighth": [
            [("user", each["source"]), ("assistant", each["prediction"])] for each in answers
        ],
    }
    row("CPU time, best of 3", "bare Kiwi, seconds", "reply_error, ratio", "dialog task, ratio")
    for name, conversations in sets.items():
        bare, *others = seconds(conversations)
        row(name, f"{bare:.1f}", *(f"{each / bare:.2f}" for each in others))


def seconds(conversations: list[list]) -> np.ndarray:
    data = {"messages": conversations}
    messages = [message for each in conversations for message in each]
    texts = list({each["content"] if isinstance(each, dict) else each[1] for each in messages})
    runs = [
        lambda: sum(map(len, _kiwi("").tokenize(texts))),
        lambda: koeval.evaluate(data, metrics=["reply_error"], turns="all"),
        lambda: koeval.evaluate(data, task="dialog", turns="all"),
    ]
    times = []
    for run in runs * 3:
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    return np.reshape(times, (3, -1)).min(axis=0)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", help="a sentence encoder, for off_topic on the made faults")
    options = arguments.parse_args()
    for measure in (cost, written_faults, real_text, gaming, korquad):
        measure(options.data)
        print()
    made_faults(options.data, options.model)


if __name__ == "__main__":
    main()
