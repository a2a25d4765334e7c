"""Numerals for chords that are given: the model hears them played, and chooses the keys."""
