"""The tables that say why the scores are what they are."""
