"""The kit's hooks under Claude Code, with a person at the keyboard or as the runner's engine."""
