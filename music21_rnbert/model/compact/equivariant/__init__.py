"""A network that is the same in every key: transpose the notes, and its outputs turn with them."""
