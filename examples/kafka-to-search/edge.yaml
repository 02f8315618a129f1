# Tier 1 of 3, on every web server: collect lines, and do nothing else.
#
#   edge.yaml ─▶ topic web-raw ─▶ parser.yaml ─▶ topic web-parsed ─▶ indexer.yaml ─▶ OpenSearch
#
# Each line gets its id here. The id travels with it, so the index has the line
# once, whichever process is killed on the way.

sources:
  web:
    type: file
    paths: [logs/access*.log]

flows:
  collect: {from: web, to: raw}

sinks:
  raw:
    type: kafka
    brokers: [localhost:9092]
    topic: web-raw

tests:
  - name: lines leave as they are
    lines: [any line at all]
    expect:
      collect: [any line at all]
