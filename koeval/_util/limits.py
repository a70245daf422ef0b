"""Sizes above which input is refused. docs/input.md gives the reasons."""

MAX_TEXT_CHARACTERS = 200_000
MAX_ROW_CHARACTERS = 1_000_000
MAX_JSON_DEPTH = 100
MAX_ORDER = 20
MAX_RESAMPLES = 100_000
