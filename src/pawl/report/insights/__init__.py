"""What many runs have in common, worked out from their journals with no model."""
