"""Judging a summary by its source."""
