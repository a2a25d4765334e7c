"""The rnbert command."""
