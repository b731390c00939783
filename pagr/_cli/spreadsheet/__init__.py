"""Converts a CSV, TSV or .xlsx file to documents.

`csv_file` and `xlsx_file` read a `Sheet`. `columns` maps its header to the fields of the template's
sample data, `cells` parses the values, `documents` groups the rows by key, and `totals` detects a
row of totals.
"""
