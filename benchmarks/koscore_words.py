"""Write the list of common words by which KoScore weighs a morpheme.

Kiwi's language model numbers its morphemes from the commonest down, so no corpus is counted.
"""

import textwrap
from pathlib import Path

from kiwipiepy import Kiwi

from koeval._text.modes import carries_meaning

WORD_LIST = Path(__file__).parents[1] / "koeval" / "_korean" / "common_words.txt"
SIZE = 10_000


def main() -> None:
    kiwi = Kiwi(model_type="cong", load_multi_dict=False)
    # Any context will do: this is only the way to list the vocabulary.
    vocabulary = sorted(kiwi.predict_next_morpheme("그리고", top_n=80_000), key=lambda m: m.id)
    words = dict.fromkeys(
        each.form
        for each in vocabulary
        if each.form.isalpha() and carries_meaning(each.form, each.tag.partition("-")[0])
    )
    WORD_LIST.write_text(textwrap.fill(" ".join(list(words)[:SIZE]), 60) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
