# Pay Splunk only for the useful tenth of an access log. Keep all of it as a
# Parquet table, and mail when errors come in a burst.
#
#   sluice check sluice.yaml --connect
#   sluice run sluice.yaml
#   sluice ddl sluice.yaml archive      # the table, for Hive or Spark

sources:
  web: {type: file, paths: [../quickstart/access.log]}

flows:
  requests:
    from: web
    steps:
      - grok: '%{COMBINEDAPACHELOG}'
      - time: timestamp
    to: archive

  # Every failure, and one in twenty of the rest. `sample_rate` lets searches scale the counts back up.
  useful:
    from: requests
    steps:
      - where: request <> '/healthz' OR response >= 400
      - sample: {rate: 20, condition: response < 400}
    to: splunk

  errors:
    from: requests
    steps:
      - sql: SELECT timestamp, verb, request, response FROM FLOWFILE WHERE response >= 500
    to: oncall

sinks:
  archive:
    type: file
    path: out/requests/dt=%Y-%m-%d/
    format: parquet
  splunk:
    type: splunk_hec
    url: http://localhost:8088
    token: replace-me # better: ${env:HEC_TOKEN}, or token_file
    sourcetype: access_json
  oncall:
    type: mail
    server: localhost:1025
    tls: false # a relay on this host
    from: Sluice <sluice@example.com>
    to: [oncall@example.com]
    subject: Server errors on ${_host}
    threshold: 3
    period: 5m

tests:
  - name: failures go to Splunk and to the mail, and health checks to neither
    lines:
      - '192.0.2.1 - - [01/Mar/2026:12:00:00 +0000] "GET /healthz HTTP/1.1" 200 2 "-" "probe/1.0"'
      - '192.0.2.8 - - [01/Mar/2026:12:00:01 +0000] "POST /api/cart HTTP/1.1" 503 - "-" "curl/8.5.0"'
    expect:
      useful:
        - '192.0.2.8 - - [01/Mar/2026:12:00:01 +0000] "POST /api/cart HTTP/1.1" 503 - "-" "curl/8.5.0"'
      errors:
        - {timestamp: '01/Mar/2026:12:00:01 +0000', verb: POST, request: /api/cart, response: '503'}
