"""Questions about many analyses at once: one table, a search for progressions, and summaries."""
