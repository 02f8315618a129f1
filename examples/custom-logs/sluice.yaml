# Four custom logs out of two made-up NiFi logs. Each is one line under `flows`,
# and a line that you add while sluice runs is live within a second.
#
#   sluice run sluice.yaml

sources:
  app:
    type: file
    paths: [logs/nifi-app.log]
    multiline: {start: '^\d{4}-\d\d-\d\d '} # a stack trace stays with its first line
  user:
    type: file
    paths: [logs/nifi-user.log]

flows:
  warnings: {from: [app, user], steps: [match: '^\S+ \S+ WARN '], to: custom}
  errors: {from: [app, user], steps: [match: '^\S+ \S+ ERROR '], to: custom}
  put_file: {from: app, steps: [match: ' o\.a\.n\.processors\.standard\.PutFile '], to: custom}
  by_analyst: {from: user, steps: [match: 'user=analyst\b'], to: custom}

sinks:
  custom:
    type: file
    path: out/${_flow}/ # a folder of rolled files for each flow
    roll: {size: 100MB, age: 1h, idle: 30s}
    retention: {age: 30d}

tests:
  - name: a stack trace stays with its error
    source: app
    lines:
      - '2026-03-02 09:00:00,000 INFO [main] o.a.n.NiFi It says ERROR and is none'
      - '2026-03-02 09:00:01,000 ERROR [main] o.a.n.NiFi Failed'
      - 'java.io.IOException: Broken pipe'
    expect:
      errors: ["2026-03-02 09:00:01,000 ERROR [main] o.a.n.NiFi Failed\njava.io.IOException: Broken pipe"]
      warnings: []
  - name: a user is matched by the whole name
    source: user
    lines: [Request user=analyst2 GET /, Request user=analyst GET /]
    expect:
      by_analyst: [Request user=analyst GET /]
