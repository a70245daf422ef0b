"""Reading one text: its words, quantities, predicates and speakers."""
