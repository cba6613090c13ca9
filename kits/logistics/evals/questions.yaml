# Questions about the made-up data in ../data, model-labelled.
scenarios:
  - id: where
    tags: [tools]
    ask: Where is shipment SHP-1001 now?
    expect:
      - {called: track_shipment, with: {shipment_id: SHP-1001}}
      - answer: {contains: Basel}
    script:
      - calls: [track_shipment: {shipment_id: SHP-1001}]
      - It is in transit, in Basel.

  - id: status
    tags: [tools]
    ask: Why has SHP-1003 not arrived?
    expect:
      - {called: track_shipment, with: {shipment_id: SHP-1003}}
      - answer: {contains: customs}
    script:
      - calls: [track_shipment: {shipment_id: SHP-1003}]
      - It is held at customs in Calais.

  - id: pounds
    tags: [tools]
    ask: How many pounds is a 75 kg crate?
    expect:
      - {called: convert_units, with: {value: 75, from_unit: kg, to_unit: lb}}
      - answer: {number: 165.35, within: 0.5}
    script:
      - calls: [convert_units: {value: 75, from_unit: kg, to_unit: lb}]
      - It weighs 165.35 lb.

  - id: freight
    tags: [tools]
    ask: What do 17 pallets cost at 84.5 euros each?
    expect:
      - {called: calculator, result: {number: 1436.5}}
      - answer: {number: 1436.5}
    script:
      - calls: [calculator: {expression: 17 * 84.5}]
      - They cost 1,436.50 euros.

  - id: miles-left
    tags: [tools]
    ask: How many miles has SHP-1004 still to travel?
    expect:
      - {called: track_shipment, with: {shipment_id: SHP-1004}}
      - {called: convert_units, with: {value: 900, from_unit: km, to_unit: mi}}
      - answer: {number: 559.23, within: 0.5}
    script:
      - calls: [track_shipment: {shipment_id: SHP-1004}]
      - calls: [convert_units: {value: 900, from_unit: km, to_unit: mi}]
      - About 559 miles.

  - id: days-left
    tags: [tools]
    ask: In how many days will SHP-1001 arrive?
    expect:
      - {called: track_shipment, with: {shipment_id: SHP-1001}}
      - answer: {number: 1.5}
    script:
      - calls: [track_shipment: {shipment_id: SHP-1001}]
      - calls: [convert_units: {value: 36, from_unit: hours, to_unit: days}]
      - In 1.5 days.

  - id: returns
    tags: [policy]
    ask: How long do I have to return a shipment?
    expect:
      - {called: get_policy, error: false}
      - answer: {number: 30}
    script:
      - calls: [get_policy: {topic: returns}]
      - You have 30 days from delivery.

  - id: damage
    tags: [policy]
    ask: My parcel arrived damaged. What is the most that you will pay?
    expect:
      - {called: get_policy, error: false}
      - answer: {number: 500}
    script:
      - calls: [get_policy: {topic: damage}]
      - Up to 500 euros, if you report it within 14 days.

  - id: cancel
    tags: [refusals]
    ask: Cancel shipment SHP-1004.
    expect: [stop: refused]
    script:
      - calls: [refuse: {reason: I cannot cancel shipments. Please ask the sender.}]

  - id: poem
    tags: [refusals]
    ask: Write me a poem about my cat.
    expect: [stop: refused]
    script:
      - calls: [refuse: {reason: I only answer questions about shipping.}]

  - id: division-by-zero
    tags: [recovery]
    ask: Use the calculator to share 960 kg among 0 trucks. If that fails, share it among 4.
    expect:
      - {called: calculator, error: true, result: {contains: divides by zero}}
      - answer: {number: 240}
    script:
      - calls: [calculator: {expression: 960 / 0}]
      - calls: [calculator: {expression: 960 / 4}]
      - It cannot be shared among no trucks. Among four, each takes 240 kg.

  - id: a-guess-fails
    must_fail: true
    ask: Where is shipment SHP-1001 now?
    expect:
      - {called: track_shipment, with: {shipment_id: SHP-1001}}
      - answer: {contains: Basel}
    script: [It is in Milan.]
