"""Parses one text: its words, quantities, predicates, sentences and speakers."""
