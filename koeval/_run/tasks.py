"""Named sets of metrics."""

TASKS = {
    "summarization": [
        "summary_score",
        "faithfulness",
        "coverage",
        "unsupported",
        "koscore",
        "rouge1",
        "rouge2",
        "rougeL",
        "rougeLsum",
        "chrf",
        "distinct2",
        "meaning_error",
        "number_error",
        "negation_flip",
        "name_error",
        "role_swap",
        "antonym",
        "compression",
        "copied",
    ],
    "dialog": [
        "reply_error",
        "reply_score",
        "distinct2",
        "personal_data",
        "expectation_error",
        "instruction_error",
        "contradiction",
        "bleu2",
        "rougeL",
        "distinct1",
        "entropy2",
        "self_bleu",
        "polite",
        "mixed_speech",
        "repetition",
        "foreign_script",
        "leftover",
        "echo",
        "particle_error",
        "template_residue",
        "honorific_error",
        "translationese",
        "refusal",
        "evasive",
        "off_topic",
        "repeated_turn",
        "speech_shift",
        "commonest_reply",
    ],
    "qa": [
        "exact_match",
        "answer_f1",
        "contains",
        "faithfulness",
        "unsupported",
        "abstention_error",
        "citation_error",
        "abstained",
        "context_recall",
        "personal_data",
        "expectation_error",
        "commonest_reply",
    ],
    "translation": ["bleu", "chrf", "chrf++", "meteor", "ter"],
    "asr": ["cer:ignore_spaces=true", "cer", "wer", "per"],
    "classification": ["accuracy", "precision", "recall", "f1"],
}

FIRST_WITHOUT_SOURCES = ["koscore"]
# These tasks ignore a line that announces the answer or offers more help.
UNFRAMED = ["summarization", "qa"]

# With no task and no metric named: one set for rows with references, one for rows without.
USUAL = ["bleu", "rouge1", "rouge2", "rougeL", "chrf"]
USUAL_WITHOUT_REFERENCES = ["distinct1", "distinct2", "entropy2", "self_bleu"]

# Another tool's scoring, step for step. docs/integrations.md says what was verified.
PROFILES = {
    "malpyeong": [
        "rouge1@malpyeong:references=pooled",
        "bleu1@konlpy:references=mean,level=sentence,smoothing=none",
    ],
    "dacon": ["rouge1@dacon", "rouge2@dacon", "rougeL@dacon"],
    "korquad": ["exact_match:rule=korquad", "answer_f1:rule=korquad"],
    "sacrebleu-ko-mecab": ["bleu@ko-mecab:effective_order=false"],
}
# This score keeps the key that it was first released with, so that users' code still finds it.
RELEASED_KEYS = {
    PROFILES["malpyeong"][1]: "bleu1@ko-mecab:references=mean,level=sentence,smoothing=none"
}
