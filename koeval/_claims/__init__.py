"""Checks the claims of a text against its source: split, find evidence, ask a checker, pool."""
