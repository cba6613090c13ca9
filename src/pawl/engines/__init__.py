"""Who does a session's work."""
