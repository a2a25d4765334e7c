"""Predict harmony from notes."""
