"""Sheets of labels: `sampling` draws the rows, `writing` saves them, and `reading` takes them back.

`questions` says what each column asks. The correction itself is in `_explain/correction.py`.
"""
