"""Marks per student, in the files that spreadsheets open."""
