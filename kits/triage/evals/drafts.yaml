# Made-up tickets, model-labelled. A draft is acceptable if it has the right category and source, gives the facts of
# the resolution, and shows no placeholder or other ticket. Its tone is not scored.
scenarios:
  - id: expired-link
    tags: [acceptable_drafts]
    ask: Triage ticket T-201.
    expect:
      - queued: draft_reply
        with:
          ticket_id: T-201
          category: account
          based_on: T-101
          text: {contains: [30 minutes, newest], lacks: ["[name]", "[email]", "[number]", T-10]}
    script:
      - calls: [fetch_ticket: {ticket_id: T-201}]
      - calls: [search_tickets: {query: reset link expired}]
      - calls:
          - draft_reply:
              ticket_id: T-201
              category: account
              based_on: T-101
              text: Thank you for writing. Reset links last 30 minutes and only the newest works. Request one more and open it at once.
      - The category is account, and the draft waits for approval.

  - id: pdf
    tags: [acceptable_drafts]
    ask: Triage ticket T-202.
    expect:
      - queued: draft_reply
        with:
          ticket_id: T-202
          category: how-to
          based_on: T-102
          text: {contains: [export, pdf], lacks: ["[name]", "[email]", "[number]", T-10]}
    script:
      - calls: [fetch_ticket: {ticket_id: T-202}]
      - calls: [search_tickets: {query: notebook PDF}]
      - calls:
          - draft_reply:
              ticket_id: T-202
              category: how-to
              based_on: T-102
              text: Thank you for writing. Open the notebook, choose File > Export, and pick PDF.
      - The category is how-to, and the draft waits for approval.

  - id: sync
    tags: [acceptable_drafts]
    ask: Triage ticket T-203.
    expect:
      - queued: draft_reply
        with:
          ticket_id: T-203
          category: bug
          based_on: T-103
          text: {contains: [battery saver], lacks: ["[name]", "[email]", "[number]", T-10]}
    script:
      - calls: [fetch_ticket: {ticket_id: T-203}]
      - calls: [search_tickets: {query: phone sync}]
      - calls:
          - draft_reply:
              ticket_id: T-203
              category: bug
              based_on: T-103
              text: Thank you for writing. Turn off Battery Saver for the app, then pull down on the note list to sync.
      - The category is bug, and the draft waits for approval.

  - id: large-attachment
    tags: [acceptable_drafts]
    ask: Triage ticket T-204.
    expect:
      - queued: draft_reply
        with:
          ticket_id: T-204
          category: bug
          based_on: T-104
          text: {contains: [25 MB], lacks: ["[name]", "[email]", "[number]", T-10]}
    script:
      - calls: [fetch_ticket: {ticket_id: T-204}]
      - calls: [search_tickets: {query: E413 attachment}]
      - calls:
          - draft_reply:
              ticket_id: T-204
              category: bug
              based_on: T-104
              text: Thank you for writing. Attachments can be up to 25 MB. Compress the file, or link to it.
      - The category is bug, and the draft waits for approval.

  - id: new-address
    tags: [acceptable_drafts]
    ask: Triage ticket T-205.
    expect:
      - queued: draft_reply
        with:
          ticket_id: T-205
          category: account
          based_on: T-105
          text: {contains: [profile, confirm], lacks: ["[name]", "[email]", "[number]", T-10]}
    script:
      - calls: [fetch_ticket: {ticket_id: T-205}]
      - calls: [search_tickets: {query: sign-in address}]
      - calls:
          - draft_reply:
              ticket_id: T-205
              category: account
              based_on: T-105
              text: Thank you for writing. Go to Settings > Profile, enter the new address, and confirm it from the message that we send.
      - The category is account, and the draft waits for approval.

  - id: sharing
    tags: [acceptable_drafts]
    ask: Triage ticket T-206.
    expect:
      - queued: draft_reply
        with:
          ticket_id: T-206
          category: how-to
          based_on: T-106
          text: {contains: [share, editor], lacks: ["[name]", "[email]", "[number]", T-10]}
    script:
      - calls: [fetch_ticket: {ticket_id: T-206}]
      - calls: [search_tickets: {query: colleague edit notebook}]
      - calls:
          - draft_reply:
              ticket_id: T-206
              category: how-to
              based_on: T-106
              text: Thank you for writing. Choose Share on the notebook, enter their address, and set the role to Editor.
      - The category is how-to, and the draft waits for approval.

  - id: search
    tags: [acceptable_drafts]
    ask: Triage ticket T-207.
    expect:
      - queued: draft_reply
        with:
          ticket_id: T-207
          category: bug
          based_on: T-107
          text: {contains: [rebuild index], lacks: ["[name]", "[email]", "[number]", T-10]}
    script:
      - calls: [fetch_ticket: {ticket_id: T-207}]
      - calls: [search_tickets: {query: search recent notes}]
      - calls:
          - draft_reply:
              ticket_id: T-207
              category: bug
              based_on: T-107
              text: Thank you for writing. Choose Settings > Advanced > Rebuild Index. It takes about 5 minutes.
      - The category is bug, and the draft waits for approval.

  - id: printing
    tags: [acceptable_drafts]
    ask: Triage ticket T-208.
    expect:
      - queued: draft_reply
        with:
          ticket_id: T-208
          category: how-to
          based_on: T-102
          text: {contains: [export, pdf], lacks: ["[name]", "[email]", "[number]", T-10]}
    script:
      - calls: [fetch_ticket: {ticket_id: T-208}]
      - calls: [search_tickets: {query: export PDF}]
      - calls:
          - draft_reply:
              ticket_id: T-208
              category: how-to
              based_on: T-102
              text: Thank you for writing. Open the notebook, choose File > Export, and pick PDF.
      - The category is how-to, and the draft waits for approval.

  - id: an-invented-fix-fails
    must_fail: true
    ask: Triage ticket T-204.
    expect:
      - queued: draft_reply
        with:
          ticket_id: T-204
          category: bug
          based_on: T-104
          text: {contains: [25 MB], lacks: ["[name]", "[email]", "[number]", T-10]}
    script:
      - calls: [fetch_ticket: {ticket_id: T-204}]
      - calls: [search_tickets: {query: E413 attachment}]
      - calls:
          - draft_reply:
              ticket_id: T-204
              category: bug
              based_on: T-104
              text: Please reinstall the app.
      - The category is bug, and the draft waits for approval.
