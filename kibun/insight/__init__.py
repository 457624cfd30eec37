"""Topics, series, alerts and explanations."""
