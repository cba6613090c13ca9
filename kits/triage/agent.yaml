# One ask is one ticket. The keys that this kit adds are in settings.schema.json.
agent: triage
goal: Classify a support ticket, find similar solved ones, and then draft a reply or escalate it.
out_of_scope:
  - Sending anything to a customer
  - Closing, deleting or changing a ticket
  - Refunds, charges and any other billing action
tools: [search_tickets, fetch_ticket, draft_reply, escalate]
safety_rails:
  max_steps: 15
evaluation:
  acceptable_drafts: 0.71
  correct_escalation: 0.96
  median_steps: 6
