"""Emoji tables, distant labels and readers of labelled corpora."""
