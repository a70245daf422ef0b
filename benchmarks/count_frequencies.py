"""Count particles and endings, and write the table that the cap goes by.

News, chat and spoken questions weigh the same, so that no one register decides what is common.
No rated set is counted. Figures are per million morphemes, as Kiwi finds them.
"""

import json
from collections import Counter
from pathlib import Path

from data_sets import parser, records

from koeval._text.analyzer import Analyzer
from koeval._text.clean import clean

TABLE = Path(__file__).parents[1] / "koeval" / "_text" / "frequencies.json"
ANALYZERS = ("kiwi", "mecab")
LEAST_PER_MILLION = 10


def main() -> None:
    folder = parser(__doc__).parse_args().data
    chat, questions = records(folder, "dialog_chatbot"), records(folder, "paraphrases_stylekqc")
    registers = [
        [row["text"] for row in records(folder, "news_ntrex")],
        [row[side] for row in chat for side in ("source", "reference")],
        [text for row in questions for text in row["formal"] + row["informal"]],
    ]
    rates: dict[str, Counter[str]] = {"J": Counter(), "E": Counter()}
    for name in ANALYZERS:
        own: Counter[tuple[str, str]] = Counter()
        for texts in registers:
            analyses = list(Analyzer(name).analyse([clean(text) for text in texts]))
            weight = 1e6 / len(registers) / sum(len(each.forms) for each in analyses)
            for analysis in analyses:
                for form, tag in zip(analysis.forms, analysis.tags, strict=True):
                    own[tag[0], form] += weight
        for (letter, form), rate in own.items():
            if letter in rates:  # MeCab only fills in spellings that Kiwi never gives, such as 았
                rates[letter].setdefault(form, round(rate))
    table = {
        name: {
            form: rate for form, rate in rates[letter].most_common() if rate >= LEAST_PER_MILLION
        }
        for name, letter in (("particles", "J"), ("endings", "E"))
    }
    TABLE.write_text(json.dumps(table, ensure_ascii=False, indent=0) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
