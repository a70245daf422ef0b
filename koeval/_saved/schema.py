"""The format of a saved result. msgspec checks a file against these types.

To store something new, add a field with a default, so that older files still open. Fields and
tables that are not declared here are ignored. Columns that are not declared are kept unchecked.
"""

import dataclasses
import sys
from typing import Annotated, Any, Generic, TypeVar, get_type_hints

from msgspec import Meta, Struct, defstruct

from koeval import _record

Count = Annotated[int, Meta(ge=0, le=sys.maxsize)]
# null stands for NaN. The bounds refuse infinity, which Python's JSON reader accepts.
Number = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)] | None
Columns = TypeVar("Columns")

_SCORE_TYPES = get_type_hints(_record.Score)


def _stored(field: dataclasses.Field[Any]) -> Any:
    """A field of `_record.Score`, with the type and the default that it has in a file."""
    hint = _SCORE_TYPES[field.name]
    kind = {float: Number, int: Count, int | None: Count | None}.get(hint, hint)
    default = {} if field.default_factory is dict else field.default
    return (field.name, kind) if default is dataclasses.MISSING else (field.name, kind, default)


Score: Any = defstruct("Score", map(_stored, dataclasses.fields(_record.Score)), kw_only=True)


class ConfusionMatrix(Struct):
    """The `parts` of a score of labels."""

    labels: list[str]
    confusion_matrix: list[list[Count]]

    def __post_init__(self) -> None:
        if {len(self.confusion_matrix), *map(len, self.confusion_matrix)} != {len(self.labels)}:
            raise ValueError("a confusion matrix must have a row and a column for each label")


class Table(Struct, Generic[Columns]):
    columns: Columns
    floats: list[str]  # the columns in which null stands for NaN


class Rows(Struct):
    """It also has the input's other columns, and each metric's values and notes."""

    system: list[str]
    id: list[str]
    prediction: list[str]
    references: list[list[str] | None] = []
    source: list[str | None] = []
    group: list[str | None] = []


class Slices(Struct):
    column: list[str]
    slice: list[str]
    system: list[str]
    metric: list[str]
    n: list[Count]
    value: list[Number]


class Lengths(Struct):
    system: list[str]
    mode: list[str]
    characters: list[Number]
    words: list[Number]
    reference_characters: list[Number]
    ratio: list[Number]
    distinct2: list[Number]


class Tokens(Struct):
    system: list[str]
    kind: list[str]
    token: list[str]
    mode: list[str]
    rows: list[Count]


class Floors(Struct):
    system: list[str]
    metric: list[str]
    value: list[Number]
    floor: list[Number]


class Marks(Struct):
    prediction: list[str]
    matched: list[list[int]]
    references: list[list[str]]
    references_matched: list[list[list[int]]]
    flags: list[list[tuple[int, int, str]]]  # start, end and metric

    def __post_init__(self) -> None:
        if list(map(len, self.references)) != list(map(len, self.references_matched)):
            raise ValueError("each reference must have its matched places")


class Findings(Struct):
    system: list[str]
    id: list[str]
    metric: list[str]
    kind: list[str]
    text: list[str]
    reference: list[str]
    start: list[int]
    end: list[int]
    confidence: list[Number] = []


class Turns(Struct):
    system: list[str]
    id: list[str]
    after: list[str | None]
    roles: list[list[str]]
    texts: list[list[str]]


class Passages(Struct):
    system: list[str]
    id: list[str]
    passages: list[list[str]]
    is_question: list[bool]


class Labels(Struct):
    system: list[str]
    id: list[str]
    group: list[str]
    metric: list[str]
    label: list[float]
    measured: list[float]


class Corrected(Struct):
    """It also has the intervals of the last three, and the differences in a comparison."""

    system: list[str]
    metric: list[str]
    labelled: list[Count]
    measured: list[Number]
    measured_low: list[Number]
    measured_high: list[Number]
    value: list[Number]
    low: list[Number]
    high: list[Number]
    worth: list[Number]
    more_labels: list[Number]
    looks_random: list[bool]
    precision: list[Number]
    recall: list[Number]
    correlation: list[Number]


class Tables(Struct):
    rows: Table[Rows]
    slices: Table[Slices]
    lengths: Table[Lengths]
    tokens: Table[Tokens]
    floors: Table[Floors]
    marks: Table[Marks]
    findings: Table[Findings] | None = None
    turns: Table[Turns] | None = None
    passages: Table[Passages] | None = None
    labels: Table[Labels] | None = None
    corrected: Table[Corrected] | None = None
    statistics: Table[dict[str, list[Number]]] | None = None  # columns are "<key>#<number>"


class Resampling(Struct):
    resamples: int
    seed: int


class Result(Struct):
    format: int
    scores: Annotated[list[Score], Meta(min_length=1)]
    warnings: list[str]
    baseline: str | None
    resampling: Resampling
    layout: str = ""
    masked: bool = False
    korean: dict[str, str] = {}  # the Korean of the messages above, by their English
    tables: Tables | None = None
