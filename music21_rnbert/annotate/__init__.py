"""Put an analysis into a music21 stream, and take it out again."""
