"""Talking to a model: providers, the metered call, and the ways in which a model can ask for a tool."""
