"""From strings to tokens: cleaning, analysis, and one view of the text for each mode."""

# Raise it when cleaning, unwrapping or tokenizing gives other output. It is in every signature.
REVISION = 2
