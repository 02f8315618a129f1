import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.sun.management.OperatingSystemMXBean;
import java.io.*;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.kitesdk.morphline.api.Command;
import org.kitesdk.morphline.api.MorphlineContext;
import org.kitesdk.morphline.api.Record;
import org.kitesdk.morphline.base.Compiler;

/**
 * Arguments: a morphline, a log, an output and a number of passes. Each line is one event, as in
 * Flume, and each record leaves as a line of JSON. It prints the process's CPU seconds for each pass.
 */
public class KiteGrok implements Command {
    JsonGenerator json;

    public Command getParent() { return null; }

    public void notify(Record notification) {}

    public boolean process(Record record) {
        try {
            json.writeStartObject();
            for (Map.Entry<String, Object> field : record.getFields().entries()) {
                json.writeStringField(field.getKey(), (String) field.getValue());
            }
            json.writeEndObject();
            json.writeRaw('\n');
            return true;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void main(String[] args) throws IOException {
        // Kite finds its commands by searching a URLClassLoader, which Java's own no longer is.
        List<URL> jars = new ArrayList<>();
        for (String jar : System.getProperty("java.class.path").split(":")) jars.add(new File(jar).toURI().toURL());
        Thread.currentThread().setContextClassLoader(new URLClassLoader(jars.toArray(new URL[0])));

        KiteGrok end = new KiteGrok();
        Command morphline = new Compiler().compile(new File(args[0]), null, new MorphlineContext.Builder().build(), end);
        OperatingSystemMXBean process = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        for (int pass = 0; pass < Integer.parseInt(args[3]); pass++) {
            long begin = process.getProcessCpuTime();
            try (BufferedReader in = new BufferedReader(new FileReader(args[1], StandardCharsets.ISO_8859_1), 1 << 16);
                 JsonGenerator json = new JsonFactory().setRootValueSeparator("").createGenerator(new FileOutputStream(args[2]))) {
                end.json = json;
                for (String line; (line = in.readLine()) != null; ) {
                    Record event = new Record();
                    event.put("_attachment_body", line.getBytes(StandardCharsets.ISO_8859_1));
                    morphline.process(event);
                }
            }
            System.out.println((process.getProcessCpuTime() - begin) / 1e9);
        }
    }
}
