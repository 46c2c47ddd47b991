"""Makes a challenge: its split, its leak checks and its folder."""
