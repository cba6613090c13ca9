"""What each command other than `run` does. Options and printing are in `pawl.cli`."""
