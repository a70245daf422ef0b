"""The metrics as objects, and what it takes to write another."""

from typing import TYPE_CHECKING

from koeval.metrics import _registry
from koeval.metrics._base import Additive, Card, Measurement, Note, PairMean, RowMean, SetMetric
from koeval.metrics._batch import Batch
from koeval.metrics._options import secret, setting
from koeval.metrics._registry import register

if TYPE_CHECKING:
    from koeval.metrics._answers import AnswerF1, Contains, ExactMatch
    from koeval.metrics._bertscore import BertScore
    from koeval.metrics._bleu import Bleu
    from koeval.metrics._bleurt import Bleurt
    from koeval.metrics._chrf import Chrf
    from koeval.metrics._diversity import Distinct, Entropy, Msttr, SelfBleu, Unique
    from koeval.metrics._edit_rates import Cer, Per, Ter, Wer
    from koeval.metrics._embeddings import Cosine, EmbSim, Fisd, Rdass
    from koeval.metrics._extractiveness import Compression, Copied
    from koeval.metrics._fluency import Adversarial, Perplexity
    from koeval.metrics._judge import Judge
    from koeval.metrics._koscore import KoScore
    from koeval.metrics._labels import F1, Accuracy, Precision, Recall
    from koeval.metrics._meaning_checks import (
        Antonym,
        MeaningError,
        NameFault,
        NegationFlip,
        NumberError,
        RoleSwap,
    )
    from koeval.metrics._meteor import Meteor
    from koeval.metrics._passages import Abstained, AbstentionError, CitationError, ContextRecall
    from koeval.metrics._reply_checks import (
        Echo,
        Evasive,
        ForeignScript,
        HonorificError,
        Leftover,
        MixedSpeech,
        OffTopic,
        ParticleError,
        Polite,
        Refusal,
        RepeatedTurn,
        Repetition,
        SpeechShift,
        TemplateResidue,
        Translationese,
    )
    from koeval.metrics._reply_score import CommonestReply, ReplyError, ReplyScore
    from koeval.metrics._rouge import RougeL, RougeLsum, RougeN
    from koeval.metrics._service_checks import (
        Contradiction,
        ExpectationError,
        InstructionError,
        PersonalData,
    )
    from koeval.metrics._summaries import Coverage, Faithfulness, SummaryScore, Unsupported

__all__ = [
    "F1",
    "Abstained",
    "AbstentionError",
    "Accuracy",
    "Additive",
    "Adversarial",
    "AnswerF1",
    "Antonym",
    "Batch",
    "BertScore",
    "Bleu",
    "Bleurt",
    "Card",
    "Cer",
    "Chrf",
    "CitationError",
    "CommonestReply",
    "Compression",
    "Contains",
    "ContextRecall",
    "Contradiction",
    "Copied",
    "Cosine",
    "Coverage",
    "Distinct",
    "Echo",
    "EmbSim",
    "Entropy",
    "Evasive",
    "ExactMatch",
    "ExpectationError",
    "Faithfulness",
    "Fisd",
    "ForeignScript",
    "HonorificError",
    "InstructionError",
    "Judge",
    "KoScore",
    "Leftover",
    "MeaningError",
    "Measurement",
    "Meteor",
    "MixedSpeech",
    "Msttr",
    "NameFault",
    "NegationFlip",
    "Note",
    "NumberError",
    "OffTopic",
    "PairMean",
    "ParticleError",
    "Per",
    "Perplexity",
    "PersonalData",
    "Polite",
    "Precision",
    "Rdass",
    "Recall",
    "Refusal",
    "RepeatedTurn",
    "Repetition",
    "ReplyError",
    "ReplyScore",
    "RoleSwap",
    "RougeL",
    "RougeLsum",
    "RougeN",
    "RowMean",
    "SelfBleu",
    "SetMetric",
    "SpeechShift",
    "SummaryScore",
    "TemplateResidue",
    "Ter",
    "Translationese",
    "Unique",
    "Unsupported",
    "Wer",
    "register",
    "secret",
    "setting",
]

# The metrics are imported on first use, so that scoring by one does not wait for all.
if not TYPE_CHECKING:

    def __getattr__(name):
        for cls in _registry.registered() if name in __all__ else ():
            if cls.__name__ == name:
                return cls
        raise AttributeError(f"module 'koeval.metrics' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
