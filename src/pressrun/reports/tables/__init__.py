"""Reads CSV, TSV and XLSX files into the data that templates see."""
