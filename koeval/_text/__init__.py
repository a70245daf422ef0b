"""From strings to tokens: cleaning, analysis, and one view of the text for each mode."""
