"""One script a page. The folder is not `pages`, whose files Streamlit would serve without the entry script."""
