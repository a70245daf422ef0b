"""Token ids to text, without control tokens but with masks such as #Person1#."""

import inspect
from itertools import dropwhile, takewhile
from typing import Any

from koeval._text.clean import MASK
from koeval._training.arrays import IGNORED, Ids


class Speller:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer = getattr(tokenizer, "tokenizer", tokenizer)  # of a processor
        self.end: int | None = tokenizer.eos_token_id
        self.padding: int | None = tokenizer.pad_token_id
        added = getattr(tokenizer, "added_tokens_decoder", {})
        special = {*tokenizer.all_special_ids, *(n for n, token in added.items() if token.special)}
        words = {n for n in special if MASK.fullmatch(tokenizer.convert_ids_to_tokens(n))}
        # An unknown token is text that the model could not spell; dropping it would join its sides.
        words |= {tokenizer.unk_token_id, getattr(tokenizer, "word_delimiter_token_id", None)}
        self.controls = special - words | {self.padding, self.end, IGNORED}
        # Only the tokenizers of CTC models merge repeats, which they do to labels too.
        decode = getattr(tokenizer, "_decode", tokenizer.decode)
        self.is_ctc = "group_tokens" in inspect.signature(decode).parameters

    def text(self, ids: Ids) -> str:
        kept = [n for n in ids if n not in self.controls]
        options = {"group_tokens": False} if self.is_ctc else {}
        return str(self._tokenizer.decode(kept, skip_special_tokens=False, **options)).strip()

    def until_end(self, ids: Ids) -> Ids:
        """BART's output begins with the end token, so that ends a text only once it has begun."""
        begun = dropwhile(self.controls.__contains__, ids)
        return list(takewhile(lambda n: n != self.end, begun))

    def count(self, ids: Ids) -> int:
        """How many of the tokens are text."""
        return sum(n not in self.controls for n in ids)
