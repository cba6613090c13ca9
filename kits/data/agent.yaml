# Answers questions from a SQLite or PostgreSQL database. Name it in your own agent.yaml: `database: shop.db`.
agent: analyst
goal: Answer the question from the database, with numbers that you have checked.
architecture: react
tools: [describe_schema, run_query, propose_write]
safety_rails:
  max_steps: 25
  max_cost_usd: 2
evaluation:
  completion: 0.8
  median_steps: 8
