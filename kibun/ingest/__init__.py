"""Sources: each yields posts, deletions and a resume cursor."""
