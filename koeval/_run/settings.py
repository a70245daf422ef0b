"""The options of a run, and how they are taken from a public function's keywords."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from os import PathLike
from typing import Any, ParamSpec, TypedDict, TypeVar

from koeval._masking import mask_text
from koeval._text.analyzer import AnalysisCache
from koeval._text.tokenizer import Tokenizer
from koeval._text.validation import one_or_more
from koeval._util.errors import InputError, hide, hiding, require_whole_number, unknown
from koeval._util.files import open_text
from koeval._util.limits import MAX_RESAMPLES
from koeval._util.messages import _, language, speaking, translate
from koeval.metrics._options import option_types

P = ParamSpec("P")
T = TypeVar("T")


class Options(TypedDict, total=False):
    """The keywords that `evaluate`, `compare` and `correlate` share."""

    task: str | None
    profile: str | None
    mode: str | Sequence[str] | None
    particle_cap: int | None
    ending_cap: int | None
    cap_by: str
    analyzer: str
    user_dictionary: str | PathLike[str] | None
    unwrap: bool
    nli: bool
    judge: str | None
    expect: Mapping[str, Any] | str | PathLike[str] | None
    mask: bool
    cache: bool | None
    intervals: bool
    resamples: int
    seed: int
    executor: Executor | None
    chunk_size: int


@dataclass(frozen=True, kw_only=True)
class Settings:
    metrics: list[Any] | None = None
    task: str | None = None
    profile: str | None = None
    modes: list[str] = dataclasses.field(default_factory=list)
    tokenizer: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    nli: bool = False
    judge: str | None = None  # a model's name, and perhaps options: NAME,temperature=none
    expect: Mapping[str, Any] | None = None  # for every row
    mask: bool = False
    cache: bool | None = None  # the disk cache. None uses it for everything but analyses
    intervals: bool = True
    resamples: int = 1000
    seed: int = 0
    executor: Executor | None = None
    chunk_size: int = 20_000
    also: Sequence[str] = ()  # specs to add to whatever else is chosen
    slices: Sequence[str] = ()  # columns to slice by, besides those that are found
    all_notes: bool = False  # keep the notes of metrics that report no findings, too

    @classmethod
    def of(cls, metrics: Any, options: Mapping[str, Any]) -> "Settings":
        for name in options.keys() - Options.__optional_keys__:
            raise unknown(_("option"), name, ["metrics", "sources", *Options.__annotations__])
        rest = dict(options)
        modes = list(dict.fromkeys(map(str, one_or_more(rest.pop("mode", None)))))
        tokenizer = {name: rest.pop(name) for name in option_types(Tokenizer) if name in rest}
        if rest.get("expect") is not None:
            rest["expect"] = _shared_expectations(rest["expect"])
        return cls(
            metrics=None if metrics is None else one_or_more(metrics),
            modes=modes,
            tokenizer=tokenizer,
            **rest,
        )

    @property
    def caches_models(self) -> bool:
        return self.cache is None or bool(self.cache)

    def new_analyses(self) -> AnalysisCache:
        return AnalysisCache(on_disk=bool(self.cache) and not self.mask)  # it holds the texts

    def __post_init__(self) -> None:
        require_whole_number("resamples", self.resamples, 20, MAX_RESAMPLES)
        require_whole_number("seed", self.seed, 0)
        require_whole_number("chunk_size", self.chunk_size, 1)
        if self.judge is not None and (self.nli or not isinstance(self.judge, str)):
            raise InputError(_("judge must be a model's name, and cannot go with nli."))
        if self.cache not in (True, False, None):
            raise InputError(_("cache must be True or False. KOEVAL_CACHE names its folder."))
        if self.executor is not None and not hasattr(self.executor, "submit"):
            raise InputError(_("executor must be a concurrent.futures executor."))


def _shared_expectations(given: object) -> Mapping[str, Any]:
    """From a mapping or a TOML file. They are checked now, before any long work."""
    import msgspec

    from koeval._korean.replies.expectations import read_expectations  # slow to import

    if isinstance(given, str | PathLike):
        with open_text(given) as file:
            try:
                given = msgspec.toml.decode(file.read())
            except msgspec.DecodeError as error:
                problem = _("{path} is not valid TOML: {error}.", path=given, error=error)
                raise InputError(problem) from None
    if not read_expectations(given) or not isinstance(given, Mapping):
        raise InputError(_("expect holds no expectation."))
    return given


def public_function(function: Callable[P, T]) -> Callable[P, T]:
    """Makes a function's errors and warnings follow its `lang` and `mask`.

    A misspelt keyword raises an InputError with the nearest name, not a TypeError.
    """
    known = inspect.signature(function).parameters

    @functools.wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> T:
        mask = mask_text if keywords.get("mask") else None
        with speaking(str(keywords.get("lang", language.get()))), hiding(mask):
            try:
                for name in keywords.keys() - known.keys():
                    raise unknown(_("option"), name, known)
                return function(*arguments, **keywords)
            except InputError as error:
                error.args = (hide.get()(translate(str(error))),)
                if mask:
                    raise error from None  # its cause may quote the input
                raise

    return checked


def non_defaults(
    function: Callable[..., object], arguments: Mapping[str, Any], names: Iterable[str]
) -> dict[str, Any]:
    """The `arguments` that are in `names` and differ from the function's defaults."""
    defaults = inspect.unwrap(function).__kwdefaults__
    given = {name: arguments[name] for name in names if name in defaults}
    return {
        name: value
        for name, value in given.items()
        if type(value) is not type(defaults[name]) or value != defaults[name]
    }
