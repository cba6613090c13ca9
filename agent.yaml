# The default coding agent. A repository's own agent.yaml overrides these values key by key.
agent: coder
goal: Make each feature's evidence pass with a small, clear change that a maintainer would accept.
out_of_scope: []
provider: anthropic
model: claude-sonnet-5-6
max_output_tokens: null
service_tier: default
stall_seconds: null
effort: null
ladder: null
engine: api
command: null
architecture: react
tool_calls: auto
vision: null
build: null
test: null
test_timeout: 1800
check: null
format: null
serve: null
services: {}
held_out: false
review: false
strength: false
learn: false
existing_tests: frozen
feature_list: feature_list.json
feature_tag: null
tools: null # the coding set and the repository's own
kits: []
protect: []
hooks: {}
notify: null
mcp_servers: {}
language_servers: {}
deliver: branch
forge:
  kind: null
  api: null
  base: null
  label: null
  max_open: 5
  max_rounds: 5
  max_cost_usd: 10
safety_rails:
  max_steps: 60
  max_test_cycles: 12
  max_attempts: 2
  max_feature_cost_usd: 3
  max_cost_usd: 10
  max_minutes: 480
  max_sleep_minutes: 360
  max_calls_per_minute: null
sandbox:
  mode: auto
  network: false
  hosts: []
  ports: []
  readable: []
  writable: []
  env: []
context:
  max_tokens: 150000
prices: {}
evaluation: {}
