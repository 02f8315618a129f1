<config>
  <luceneMatchVersion>9.11</luceneMatchVersion>
  <schemaFactory class="ClassicIndexSchemaFactory"/>
  <updateHandler class="solr.DirectUpdateHandler2">
    <updateLog enable="${versions:true}"/>
  </updateHandler>
  <requestHandler name="/select" class="solr.SearchHandler"/>
</config>
