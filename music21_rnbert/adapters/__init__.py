"""Translate between our values and other people's objects and label text."""
