"""The two transports and the one score-and-store loop."""
