# Researches a question on the web and saves a report whose citations were checked. Its keys: settings.schema.json.
agent: researcher
goal: Answer the question from sources that you have read, and say how sure the answer is.
architecture: react
tools:
  - get_current_date
  # As `network` tools, these two would stop for good at the first page that trips the injection warning.
  # hooks/known_addresses.py holds back only the calls that could carry something away.
  - {name: web_search, privilege: read_only}
  - {name: fetch_page, privilege: read_only}
  - record_claim
  - save_report
safety_rails:
  max_steps: 40
  max_cost_usd: 3
evaluation:
  completion: 0.8
  uncited_statements: 0
