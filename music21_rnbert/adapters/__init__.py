"""Translate other people's scores into our values."""
