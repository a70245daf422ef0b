"""Counting and aligning, on whole batches of integer ids."""
