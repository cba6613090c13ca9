"""The feature, the order of work, and reading and updating anyone's list."""
