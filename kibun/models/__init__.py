"""Networks, training, metrics, export, the registry and the scorer."""
