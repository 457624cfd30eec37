"""Streamlit's entry script."""

import streamlit as st

st.title("Kibun")
