# Parse a made-up access log once. Archive every request, and keep the errors apart.
#
#   sluice run sluice.yaml --once

sources:
  web:
    type: file
    paths: [access.log]

flows:
  requests:
    from: web
    steps:
      - grok: '%{COMBINEDAPACHELOG}'
      - time: {field: timestamp, format: 'dd/MMM/yyyy:HH:mm:ss Z'}
    to: archive
  errors:
    from: requests
    steps:
      - sql: SELECT timestamp, clientip, request, response FROM FLOWFILE WHERE response >= 500
    to: errors

sinks:
  archive:
    type: file
    path: out/archive/access-%Y-%m-%d.log # the day of each request
    format: raw
  errors:
    type: file
    path: out/errors.json

# sluice test sluice.yaml
tests:
  - name: only server errors are kept
    lines:
      - '192.0.2.7 - - [01/Mar/2026:12:00:00 +0000] "GET / HTTP/1.1" 404 512 "-" "curl/8.5.0"'
      - '192.0.2.8 - - [01/Mar/2026:12:00:01 +0000] "POST /api/cart HTTP/1.1" 503 - "-" "curl/8.5.0"'
    expect:
      errors:
        - {timestamp: '01/Mar/2026:12:00:01 +0000', clientip: 192.0.2.8, request: /api/cart, response: '503'}
