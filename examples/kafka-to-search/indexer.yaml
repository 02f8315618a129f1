# Tier 3 of 3: index. _time has come along from the parser, so each request goes to the index of its own day.

sources:
  parsed:
    type: kafka
    brokers: [localhost:9092]
    topics: [web-parsed]
    group: web-indexers

flows:
  documents:
    from: parsed
    steps:
      - json
      - remove: timestamp # the sink writes _time as @timestamp
    to: search

sinks:
  search:
    type: elasticsearch
    url: http://localhost:9200
    index: web-%Y.%m.%d

tests:
  - name: a message becomes a document
    lines: ['{"clientip":"192.0.2.8","timestamp":"01/Mar/2026:12:00:01 +0000","response":"503"}']
    expect:
      documents: [{clientip: 192.0.2.8, response: '503'}]
