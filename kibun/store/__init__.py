"""The SQL schema, its migrations, and every write and query."""
