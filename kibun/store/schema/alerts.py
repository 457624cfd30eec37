"""Incidents, the evaluator's state and the outbox."""
