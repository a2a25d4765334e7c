"""Store an Analysis in each file format."""
