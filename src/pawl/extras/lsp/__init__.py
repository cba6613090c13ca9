"""A small client for language servers."""
