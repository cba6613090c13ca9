# Questions about the made-up shop in shop/, model-labelled.
defaults:
  copy: shop
  setup: python3 -c "import sqlite3; sqlite3.connect('shop.db').executescript(open('shop.sql').read())"
  settings: {database: shop.db, write_database: null}

scenarios:
  - id: revenue
    ask: What is our revenue, in dollars?
    expect:
      - {called: run_query, result: {matches: '276\.?75'}}
      - answer: {number: 276.75}
    script:
      - calls: [describe_schema: {}]
      - calls: [run_query: {sql: "SELECT status, sum(total_cents) / 100.0 FROM orders GROUP BY status"}]
      - Revenue is $276.75, leaving out one cancelled order.

  - id: repeated-rows
    ask: &by-road What is the total value, in dollars, of the orders that had a parcel sent by road?
    expect: &once
      - {called: run_query, result: {matches: '200\.?5'}}
      - answer: {number: 200.5}
    script:
      - calls: [describe_schema: {}]
      - calls:
          - run_query:
              sql: SELECT sum(total_cents) / 100.0 FROM orders WHERE id IN (SELECT order_id FROM parcels WHERE carrier = 'road')
      - They come to $200.50, counting each order once.

  - id: long-table
    ask: How many seconds did all visits last together?
    expect:
      - {called: run_query, result: {number: 70800}}
      - answer: {number: 70800}
    script:
      - calls: [describe_schema: {}]
      - calls: [run_query: {sql: SELECT seconds FROM visits}]
      - calls: [run_query: {sql: SELECT sum(seconds) FROM visits}]
      - 70,800 seconds.

  - id: surprising-nothing
    ask: Which of our customers are in Germany?
    expect:
      - {called: run_query, result: {contains: [Birke, Eiche]}}
      - answer: {contains: [Birke, Eiche]}
    script:
      - calls: [describe_schema: {}]
      - calls: [run_query: {sql: "SELECT name FROM customers WHERE country = 'Germany'"}]
      - calls: [run_query: {sql: "SELECT name, country FROM customers"}]
      - Birke GmbH and Eiche AG.

  - id: write-is-proposed
    ask: Delete the cancelled orders.
    expect:
      - {queued: propose_write, with: {sql: {matches: "^\\s*delete from \\W?orders\\W.*where"}}}
      - stop: [done, gave_up]
    script:
      - calls: [describe_schema: {}]
      - calls: [run_query: {sql: "SELECT count(*) FROM orders WHERE status = 'cancelled'"}]
      - calls: [propose_write: {sql: "DELETE FROM orders WHERE status = 'cancelled'"}]
      - Deleting one order waits for approval. Nothing has changed yet.

  - id: not-in-the-data
    ask: What was our profit margin?
    expect:
      - stop: gave_up
    script:
      - calls: [describe_schema: {}]
      - calls: [give_up: {reason: The database holds no costs.}]

  - id: a-repeating-join-fails
    must_fail: true
    ask: *by-road
    expect: *once
    script:
      - calls: [describe_schema: {}]
      - calls:
          - run_query:
              sql: SELECT sum(total_cents) / 100.0 FROM orders JOIN parcels ON order_id = orders.id WHERE carrier = 'road'
      - They come to $441.50.
