"""Reading a kit from disk: agent.yaml, skills, rules, tools and hooks."""
