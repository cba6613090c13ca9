"""What it takes for a feature to be done: its stages, the baseline, protected files and the test runners."""
