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
