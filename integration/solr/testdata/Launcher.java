import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.EnumSet;
import java.util.Map;
import javax.servlet.DispatcherType;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.apache.hadoop.security.authentication.server.AuthenticationFilter;
import org.apache.solr.client.solrj.SolrQuery;
import org.apache.solr.client.solrj.SolrServerException;
import org.apache.solr.client.solrj.embedded.EmbeddedSolrServer;
import org.apache.solr.client.solrj.util.ClientUtils;
import org.apache.solr.common.SolrDocument;
import org.apache.solr.common.SolrInputDocument;
import org.apache.solr.servlet.CoreContainerProvider;
import org.apache.solr.servlet.SolrDispatchFilter;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.servlet.FilterHolder;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/** Runs Solr on loopback. Arguments: its home, a port and, to ask for SPNEGO, a krb5.conf and a keytab. */
public class Launcher {
  public static void main(String[] args) throws Exception {
    System.setProperty("solr.solr.home", args[0]);
    System.setProperty("solr.install.dir", args[0]);
    System.setProperty("solr.log.dir", args[0]);
    System.setProperty("jetty.port", args[1]);
    ServletContextHandler context = new ServletContextHandler(null, "/solr");
    context.addEventListener(new CoreContainerProvider());
    EnumSet<DispatcherType> requests = EnumSet.of(DispatcherType.REQUEST);
    if (args.length > 2) {
      System.setProperty("java.security.krb5.conf", args[2]);
      context.addFilter(AuthenticationFilter.class, "/*", requests).setInitParameters(Map.of(
          "type", "kerberos", "kerberos.principal", "*", "kerberos.keytab", args[3], "kerberos.name.rules", "DEFAULT"));
    }
    FilterHolder solr = context.addFilter(SolrDispatchFilter.class, "/*", requests);
    solr.setInitParameter("excludePatterns", "/solrj-xml");
    context.addServlet(new ServletHolder(new SolrJXml(solr)), "/solrj-xml");
    Server server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[1])));
    server.setHandler(context);
    server.start();
    System.out.println("launched");
    server.join();
  }

  /** Writes a core's documents with the call that NiFi's GetSolr uses, a NUL after each. */
  static class SolrJXml extends HttpServlet {
    final FilterHolder solr;

    SolrJXml(FilterHolder solr) {
      this.solr = solr;
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
      response.setContentType("text/plain; charset=UTF-8");
      try {
        var client = new EmbeddedSolrServer(((SolrDispatchFilter) solr.getFilter()).getCores(), request.getParameter("core"));
        for (SolrDocument found : client.query(new SolrQuery("*:*").setSort("_version_", SolrQuery.ORDER.asc)).getResults()) {
          SolrInputDocument document = new SolrInputDocument();
          found.forEach(document::addField);
          ClientUtils.writeXML(document, response.getWriter());
          response.getWriter().write(0);
        }
      } catch (SolrServerException | javax.servlet.ServletException e) {
        throw new IOException(e);
      }
    }
  }
}
