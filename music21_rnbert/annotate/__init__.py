"""Represent the labels of an analysis as music21 objects."""
