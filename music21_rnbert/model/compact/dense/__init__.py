"""The network of format 1 checkpoints, which had to learn each chord in each key."""
