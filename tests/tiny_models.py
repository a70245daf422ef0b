"""Tiny checkpoints with random weights, in the layouts of published ones."""

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")

PREDICTIONS = ["비가 온다", "오늘은 학교에 가지 않고 집에서 책을 읽었다", "눈이 많이 온다."]
REFERENCES = ["비가 많이 온다", "학교에 가지 않았다", "내일은 눈이 온다고 한다."]
LETTERS = sorted(set("".join([*PREDICTIONS, *REFERENCES, "query:"])) - {" "})
# Large weights, so that different texts and settings give clearly different vectors.
SIZES = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "initializer_range": 0.5,
}


def word_pieces(letters=LETTERS):
    """BERT's tokenizer, with the special tokens in the order that klue/roberta has."""
    pieces = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    return transformers.BertTokenizer({p: n for n, p in enumerate(pieces)}, do_lower_case=False)


def syllable_pieces():
    """As KoGPT2 has it: merges of syllables, and not of bytes as in GPT-2."""
    made = tokenizers.SentencePieceBPETokenizer()
    special = ["<s>", "</s>", "<pad>", "<unk>"]
    made.train_from_iterator(PREDICTIONS + REFERENCES, special_tokens=special, show_progress=False)
    return made


def save(folder, architecture, tokenizer, **settings):
    """Returns the model that it saved."""
    transformers.set_seed(0)
    cls = getattr(transformers, architecture)
    usual = {**SIZES, "vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id}
    model = cls(cls.config_class(**usual | settings)).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model
