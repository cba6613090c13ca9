"""What outlives a session: mental models, notes and history."""
