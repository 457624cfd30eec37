"""Cursors, coverage, locks and budgets."""
