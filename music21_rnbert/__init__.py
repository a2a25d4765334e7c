"""Automatic Roman numeral analysis for music21."""
