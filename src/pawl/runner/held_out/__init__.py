"""Tests that judge a feature, and that its builder never sees."""
