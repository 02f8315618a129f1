# Cut Ranger audits by record, as NiFi does with XMLReader, JoltTransformRecord,
# QueryRecord and MergeRecord. The schema, the spec and the queries are NiFi's own.
# ../ranger-by-attribute keeps the same records another way.
# cluster.yaml is this with Solr in and HDFS out.
#
#   sluice run sluice.yaml --once

schemas:
  solr_doc: solr-doc.avsc

sources:
  solr: {type: file, paths: [audits.xml]} # made-up audits, as GetSolr writes them

flows:
  audits:
    from: solr
    steps:
      - xml: {schema: solr_doc}
      - jolt: '{"field":{"*":{"value":"@(1,name)"}}}'

  # One flow for each of QueryRecord's named queries.
  user_commands:
    from: audits
    steps:
      - sql: SELECT * FROM FLOWFILE WHERE repo IN ('cm_hive', 'cm_impala') AND reqUser NOT IN ('hive', 'impala', 'hue')
  hdfs_writes:
    from: audits
    steps:
      - sql: SELECT * FROM FLOWFILE WHERE repo = 'cm_hdfs' AND reqUser = 'nifi' AND access = 'WRITE'
  kafka_publishes:
    from: audits
    steps:
      - sql: SELECT * FROM FLOWFILE WHERE repo = 'cm_kafka' AND access = 'publish' AND resource IN ('orders', 'payments')
  yarn_submissions:
    from: audits
    steps:
      - sql: SELECT * FROM FLOWFILE WHERE repo = 'cm_yarn' AND reqUser = 'hive' AND access = 'SUBMIT_APP'

  kept:
    from: [user_commands, hdfs_writes, kafka_publishes, yarn_submissions]
    to: merged

sinks:
  merged:
    type: file
    path: out/${repo}/ # the correlation field names the folder
    roll: {count: 1000, size: 10MB, age: 5m}

tests:
  - name: each rule keeps its audits, and the rest is noise
    lines:
      - <docs>
      - <doc><field name="repo">cm_impala</field><field name="reqUser">analyst1</field><field name="access">DROP</field></doc>
      - <doc><field name="repo">cm_hive</field><field name="reqUser">hive</field><field name="access">USE</field></doc>
      - <doc><field name="repo">cm_hdfs</field><field name="reqUser">nifi</field><field name="access">WRITE</field></doc>
      - <doc><field name="repo">cm_kafka</field><field name="resource">orders</field><field name="access">publish</field></doc>
      - <doc><field name="repo">cm_kafka</field><field name="resource">clicks</field><field name="access">publish</field></doc>
      - <doc><field name="repo">cm_yarn</field><field name="reqUser">hive</field><field name="access">SUBMIT_APP</field></doc>
      - </docs>
    expect:
      kept:
        - {repo: cm_impala, reqUser: analyst1, access: DROP}
        - {repo: cm_hdfs, reqUser: nifi, access: WRITE}
        - {repo: cm_kafka, resource: orders, access: publish}
        - {repo: cm_yarn, reqUser: hive, access: SUBMIT_APP}
