"""The HTML report. `page.py` fills the templates, and `data.py` makes what the script reads."""
