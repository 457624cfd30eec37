"""Users' own tags and aspects."""
