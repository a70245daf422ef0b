"""The card that describes a metric, to people and to a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal

from koeval._errors import InputError, shortened, unknown
from koeval._messages import _, as_message


class Need(str, Enum):
    """What a metric cannot run without. A card takes a member or its string value."""

    REFERENCES = "references"
    SOURCES = "sources"
    EITHER = "references or sources"
    PROMPTS = "sources or a conversation"
    MODEL = "a model"

    def __str__(self) -> str:
        return str(self.value)


# Each need as a message names it.
NEEDS: dict[str, str] = {
    Need.REFERENCES: _("references"),
    Need.SOURCES: _("sources"),
    Need.EITHER: _("references or sources"),
    Need.PROMPTS: _("sources or a conversation"),
    Need.MODEL: _("a model"),
}
_BY_PHRASE = {need.value: need for need in Need} | {"sources or references": Need.EITHER}


@dataclass(frozen=True, kw_only=True)
class Card:
    """A metric's description and properties. `koeval metrics` prints it.

    If `chance_floor`, `findings` or `moves_with_size` is None, the family decides it.
    """

    name: str
    summary: str
    use: str = ""
    limits: str = ""
    revision: int = 1  # raise it when the metric's numbers change; saved texts are then rescored
    family: str = "overlap"  # the heading under which it is listed
    needs: tuple[str, ...] = (Need.REFERENCES,)
    range: tuple[float, float] = (0, 1)
    higher_is_better: bool | None = True
    percent: bool = True  # tables show it times 100
    mode: str | None = "capped"  # the default; None if the metric has units of its own
    unit: str = "text"  # those units, shown in place of a mode
    analysed: bool = False  # reads morphemes in every mode, so the signature names the analyser
    has_interval: bool = True
    undefined_when: str = _("there is nothing to count")
    numbered: bool = False  # a number after the name is the option `order`
    aliases: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    # True also means that the metric is cheap, so a saved result always includes its floor.
    chance_floor: bool | None = None
    findings: bool | None = None  # its notes go into the rows and the report
    moves_with_size: bool | None = None
    strict: bool = False  # any row that newly fails makes a gate fail, with no statistical test
    optional: bool = False  # a task leaves it out if no row has a value
    # How much of a chat model's wrapping is taken off. "usual" depends on the mode and the task.
    unwraps: Literal["usual", "nothing", "markup", "everything"] = "usual"

    def __post_init__(self) -> None:
        for name in ("summary", "use", "limits", "undefined_when"):
            object.__setattr__(self, name, as_message(getattr(self, name)))
        needs = [self.needs] if isinstance(self.needs, str) else self.needs
        for need in needs:
            if need not in _BY_PHRASE:
                raise unknown(_("need of {name}", name=self.name), need, map(str, Need))
        object.__setattr__(self, "needs", tuple(_BY_PHRASE[need] for need in needs))
        if self.unwraps not in (choices := ("usual", "nothing", "markup", "everything")):
            raise unknown(_("value of unwraps"), self.unwraps, choices)
        if len(self.range) != 2 or not self.range[0] < self.range[1]:
            raise InputError(
                _(
                    "The range of {name} is (low, high), not {range}.",
                    name=self.name,
                    range=self.range,
                )
            )
        for name in ("higher_is_better", "chance_floor", "findings", "moves_with_size"):
            if (fact := getattr(self, name)) not in (True, False, None):
                raise InputError(
                    _(
                        "{name} must be True, False or None, not {fact}.",
                        name=name,
                        fact=shortened(fact),
                    )
                )

    @property
    def reads_references(self) -> bool:
        return Need.REFERENCES in self.needs or Need.EITHER in self.needs

    @property
    def reads_sources(self) -> bool:
        return Need.SOURCES in self.needs or Need.EITHER in self.needs

    @property
    def reads_prompts(self) -> bool:
        return Need.PROMPTS in self.needs

    @property
    def reads_labels(self) -> bool:
        return self.family == "label"

    @property
    def has_floor(self) -> bool:
        usual = self.family in ("overlap", "meaning") and Need.REFERENCES in self.needs
        return usual if self.chance_floor is None else self.chance_floor

    @property
    def reports_findings(self) -> bool:
        return self.family == "check" if self.findings is None else self.findings

    @property
    def needs_equal_sizes(self) -> bool:
        return self.family == "diversity" if self.moves_with_size is None else self.moves_with_size
