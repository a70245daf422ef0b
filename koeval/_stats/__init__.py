"""Intervals, paired tests and correlations."""
