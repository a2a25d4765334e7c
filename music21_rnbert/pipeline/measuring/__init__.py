"""The jobs that measure analyses against each other."""
