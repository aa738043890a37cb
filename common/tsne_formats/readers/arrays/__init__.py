"""Formats that hold whole matrices, and not tables of columns."""
