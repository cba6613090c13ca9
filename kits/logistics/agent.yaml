# The tutorial kit: a help desk for a made-up freight company.
agent: logistics
goal: Answer questions about shipments, units, sums and shipping policy.
out_of_scope:
  - Changing, rerouting or cancelling a shipment
  - Anything that is not about shipping
tools: [track_shipment, convert_units, calculator, get_policy]
safety_rails:
  max_steps: 8
  max_cost_usd: 0.25
evaluation:
  completion: 0.9
  median_steps: 3
