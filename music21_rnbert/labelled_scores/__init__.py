"""The analyses that a score holds, whether as music21 objects or as printed text."""
