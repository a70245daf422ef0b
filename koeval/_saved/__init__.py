"""Saved results: their file format, comparisons between them, and gates."""
