import com.fasterxml.jackson.databind.ObjectMapper;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.kitesdk.morphline.api.*;
import org.kitesdk.morphline.api.Record;
import org.kitesdk.morphline.base.Compiler;

/** Each line is [id, body, headers]. The answer is "failed", or the records that reach the end. */
public class KiteOracle implements Command {
  final List<Map<String, Object>> records = new ArrayList<>();

  public Command getParent() { return null; }

  public void notify(Record notification) {}

  public boolean process(Record record) {
    Map<String, Object> fields = new TreeMap<>();
    record.getFields().asMap().forEach((name, all) -> {
      List<Object> values = new ArrayList<>();
      for (Object v : all) values.add(v instanceof byte[] ? new String((byte[]) v, StandardCharsets.UTF_8) : v);
      fields.put(name, values.size() == 1 ? values.get(0) : values);
    });
    return records.add(fields);
  }

  @SuppressWarnings("unchecked")
  public static void main(String[] args) throws Exception {
    // Kite finds its commands by searching a URLClassLoader, which Java's own no longer is.
    List<URL> jars = new ArrayList<>();
    for (String jar : System.getProperty("java.class.path").split(":")) jars.add(new File(jar).toURI().toURL());
    Thread.currentThread().setContextClassLoader(new URLClassLoader(jars.toArray(new URL[0])));

    Config file = ConfigFactory.parseFile(new File(args[0])).resolve();
    KiteOracle end = new KiteOracle();
    MorphlineContext context = new MorphlineContext.Builder().build();
    Map<String, Command> morphlines = new HashMap<>();
    Config imports = ConfigFactory.parseString("importCommands : [\"org.kitesdk.morphline.**\"]");
    for (Config m : file.getConfigList("morphlines")) {
      morphlines.put(m.getString("id"), new Compiler().compile(m.withFallback(imports), context, end));
    }

    ObjectMapper json = new ObjectMapper();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; end.records.clear()) {
      List<Object> test = json.readValue(line, List.class);
      Record record = new Record();
      ((Map<String, String>) test.get(2)).forEach(record::put);
      String body = (String) test.get(1);
      if (!body.isEmpty()) record.put("_attachment_body", body.getBytes(StandardCharsets.UTF_8));
      boolean succeeded;
      try {
        succeeded = morphlines.get(test.get(0)).process(record);
      } catch (RuntimeException e) {
        succeeded = false;
      }
      System.out.println(json.writeValueAsString(succeeded ? end.records : "failed"));
    }
  }
}
