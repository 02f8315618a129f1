# Tier 2 of 3: parse. Run as many as web-raw has partitions, each with a data directory of its own.
#
#   sluice run parser.yaml --data-dir state/parser-1

sources:
  raw:
    type: kafka
    brokers: [localhost:9092]
    topics: [web-raw]
    group: web-parsers

flows:
  requests:
    from: raw
    steps:
      - grok: '%{COMBINEDAPACHELOG}'
      - time: {field: timestamp, format: 'dd/MMM/yyyy:HH:mm:ss Z'}
    to: parsed
  # Dead letters would stay on this node, where nobody looks.
  unparsed: {from: requests.failed, to: unparsed}

sinks:
  parsed:
    type: kafka
    brokers: [localhost:9092]
    topic: web-parsed
  unparsed:
    type: kafka
    brokers: [localhost:9092]
    topic: web-unparsed
    format: raw

tests:
  - name: requests are parsed, and other lines kept apart
    lines:
      - '192.0.2.8 - - [01/Mar/2026:12:00:01 +0000] "POST /api/cart HTTP/1.1" 503 17 "-" "curl/8.5.0"'
      - not a request
    expect:
      requests:
        - clientip: 192.0.2.8
          ident: '-'
          auth: '-'
          timestamp: '01/Mar/2026:12:00:01 +0000'
          verb: POST
          request: /api/cart
          httpversion: '1.1'
          response: '503'
          bytes: '17'
          referrer: '"-"'
          agent: '"curl/8.5.0"'
      unparsed: [not a request]
