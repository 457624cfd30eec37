"""An invented story, replayed through the real pipeline."""
