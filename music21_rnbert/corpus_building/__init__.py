"""Build the corpora that models are trained on."""
