"""The inner loop: one conversation with a model, its tool calls and its hooks."""
