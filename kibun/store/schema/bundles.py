"""Model bundles, the active pointers and users' corrections."""
