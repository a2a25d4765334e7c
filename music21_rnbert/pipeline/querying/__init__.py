"""The jobs `table`, `search` and `summary`."""
