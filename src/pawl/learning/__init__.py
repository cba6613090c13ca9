"""Turning corrections into checks and rules, behind a gate that needs no model."""
