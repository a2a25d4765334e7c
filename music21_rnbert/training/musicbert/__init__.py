"""MusicBERT's objectives: `musicbert.pretraining` and `musicbert.finetuning`."""
