# sluice.yaml as it runs on a cluster: the same flows, with Solr in and HDFS out.
#
#   sluice check cluster.yaml --connect
#   sluice run cluster.yaml

sources:
  solr:
    type: solr
    url: http://localhost:8983/solr/ranger_audits
    date_field: evtTime
    format: xml # as GetSolr writes it
    # kerberos: {principal: sluice/_HOST@EXAMPLE.COM, keytab: /etc/sluice/sluice.keytab}

flows:
  audits:
    from: solr
    steps:
      - xpath:
          repo: /doc/field[@name='repo']
          reqUser: /doc/field[@name='reqUser']
          access: /doc/field[@name='access']
          resource: /doc/field[@name='resource']
      - route: # what takes no route is dropped, as noise
          user_commands: ${repo:in('cm_hive', 'cm_impala'):and(${reqUser:in('hive', 'impala', 'hue'):not()})}
          hdfs_writes: ${repo:equals('cm_hdfs'):and(${reqUser:equals('nifi')}):and(${access:equals('WRITE')})}
          kafka_publishes: ${repo:equals('cm_kafka'):and(${access:equals('publish')}):and(${resource:in('orders', 'payments')})}
          yarn_submissions: ${repo:equals('cm_yarn'):and(${reqUser:equals('hive')}):and(${access:equals('SUBMIT_APP')})}

  kept:
    from: [audits.user_commands, audits.hdfs_writes, audits.kafka_publishes, audits.yarn_submissions]
    steps:
      # These two save the documents as JSON. To save the XML, leave them out and give the sink `format: raw`.
      - xml
      - jolt: '{"field":{"*":{"value":"@(1,name)"}}}'
    to: merged

sinks:
  merged:
    type: hdfs
    path: hdfs://localhost:8020/audits/${repo}/
    roll: {count: 1000, size: 10MB, age: 5m}
    # kerberos: {principal: sluice/_HOST@EXAMPLE.COM, keytab: /etc/sluice/sluice.keytab}

tests:
  - name: each rule keeps its audits, and the rest is noise
    lines:
      - <doc><field name="repo">cm_impala</field><field name="reqUser">analyst1</field><field name="access">DROP</field></doc>
      - <doc><field name="repo">cm_hive</field><field name="reqUser">hive</field><field name="access">USE</field></doc>
      - <doc><field name="repo">cm_hdfs</field><field name="reqUser">nifi</field><field name="access">WRITE</field></doc>
      - <doc><field name="repo">cm_kafka</field><field name="resource">orders</field><field name="access">publish</field></doc>
      - <doc><field name="repo">cm_kafka</field><field name="resource">clicks</field><field name="access">publish</field></doc>
      - <doc><field name="repo">cm_yarn</field><field name="reqUser">hive</field><field name="access">SUBMIT_APP</field></doc>
    expect:
      kept:
        - {repo: cm_impala, reqUser: analyst1, access: DROP}
        - {repo: cm_hdfs, reqUser: nifi, access: WRITE}
        - {repo: cm_kafka, resource: orders, access: publish}
        - {repo: cm_yarn, reqUser: hive, access: SUBMIT_APP}
