<schema name="audits" version="1.6">
  <uniqueKey>auditId</uniqueKey>
  <field name="auditId" type="string" required="true"/>
  <field name="_version_" type="long" indexed="false" stored="false"/>
  <field name="evtTime" type="date"/>
  <field name="reqUser" type="string"/>
  <field name="result" type="long"/>
  <field name="ratio" type="double"/>
  <field name="allowed" type="boolean"/>
  <field name="tags" type="string" multiValued="true"/>
  <dynamicField name="client.*" type="string"/>
  <field name="repo" type="string"/>
  <field name="access" type="string"/>
  <field name="resource" type="string"/>
  <fieldType name="string" class="solr.StrField"/>
  <fieldType name="boolean" class="solr.BoolField"/>
  <fieldType name="long" class="solr.LongPointField" docValues="true"/>
  <fieldType name="double" class="solr.DoublePointField" docValues="true"/>
  <fieldType name="date" class="solr.DatePointField" docValues="true"/>
</schema>
