"""Tables, files, plots and the report, all made from a record."""
