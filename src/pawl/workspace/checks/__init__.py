"""The checks and formatters that a project runs itself, read from its files."""
