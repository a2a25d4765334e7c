"""Pure array functions on notes and probabilities."""
