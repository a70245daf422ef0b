"""Helpers that every stage uses. They know nothing about rows, metrics or results."""
