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
