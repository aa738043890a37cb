"""Bytes in, a checked table out (`reading`); and results out (`output`)."""
