"""Streamlit pages. They hold no SQL and no model."""
