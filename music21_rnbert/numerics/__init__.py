"""Compute on arrays: slicing, decoding, alignment."""
