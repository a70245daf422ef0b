"""Checking a reply."""
