# A kit of two agents that only read. pipeline.py passes the work between them.
tools: [read_file, list_files, grep]
safety_rails:
  max_cost_usd: 1
