import com.bazaarvoice.jolt.Chainr;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * Reads lines of {"chain", "input", "context"}. For each it prints the result as JSON, or a line that starts with
 * "refused" for a bad spec, "threw" for a failed run, or "aliased" if a shift tried to change its own input.
 */
public class JoltOracle {
    static final ObjectMapper JSON = new ObjectMapper();

    public static void main(String[] args) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        StringBuilder out = new StringBuilder();
        for (String line; (line = in.readLine()) != null; ) {
            out.append(run(JSON.readValue(line, Map.class)).replace('\n', ' ')).append('\n');
        }
        System.out.print(out);
    }

    @SuppressWarnings("unchecked")
    static String run(Map<String, Object> test) throws Exception {
        List<Map<String, Object>> chain = (List<Map<String, Object>>) test.get("chain");
        try {
            Chainr.fromSpec(chain);
        } catch (RuntimeException e) {
            return "refused " + (e.getCause() == null ? e : e.getCause().getCause());
        }
        // Each operation gets a tree of its own, in which no two places share an object.
        String text = JSON.writeValueAsString(test.get("input"));
        for (Map<String, Object> operation : chain) {
            Object input = JSON.readValue(text, Object.class);
            boolean shift = operation.get("operation").equals("shift");
            try {
                Map<String, Object> context = (Map<String, Object>) test.get("context");
                text = JSON.writeValueAsString(Chainr.fromSpec(List.of(operation)).transform(shift ? frozen(input) : input, context));
            } catch (UnsupportedOperationException e) {
                return "aliased";
            } catch (RuntimeException e) {
                return "threw " + e;
            }
        }
        return text;
    }

    // A shift that writes into its own input can make a cycle, or never end.
    @SuppressWarnings("unchecked")
    static Object frozen(Object value) {
        if (value instanceof Map) {
            ((Map<String, Object>) value).replaceAll((key, member) -> frozen(member));
            return Collections.unmodifiableMap((Map<String, Object>) value);
        }
        if (value instanceof List) {
            ((List<Object>) value).replaceAll(JoltOracle::frozen);
            return Collections.unmodifiableList((List<Object>) value);
        }
        return value;
    }
}
