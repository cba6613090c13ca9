"""The feature list, evidence and proof."""
