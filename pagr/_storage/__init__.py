"""Saves PDFs to a disk or to object storage, under safe file names."""
