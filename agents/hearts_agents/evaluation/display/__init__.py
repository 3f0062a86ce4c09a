"""Showing results: in the terminal, as a page, as CSV and as a figure."""
