"""Training rounds: gather data, train, gate and publish."""
