import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.jayway.jsonpath.Configuration;
import com.jayway.jsonpath.JsonPath;
import com.jayway.jsonpath.spi.json.JacksonJsonProvider;
import com.jayway.jsonpath.spi.mapper.JacksonMappingProvider;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.nifi.attribute.expression.language.Query;
import org.apache.nifi.attribute.expression.language.StandardEvaluationContext;

/**
 * Answers one question a line: {"expression", "attributes"} with NiFi, or
 * {"path", "document"} with Jayway. An answer is {"value"} or {"error"}.
 */
public class ExpressionLanguage {
    static final ObjectMapper JSON = JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();
    static final Configuration JAYWAY = Configuration.builder()
        .jsonProvider(new JacksonJsonProvider()).mappingProvider(new JacksonMappingProvider()).build();

    public static void main(String[] args) throws IOException {
        var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var out = new PrintWriter(new BufferedOutputStream(System.out));
        for (String line; (line = in.readLine()) != null; ) {
            Map<String, String> answer;
            try {
                answer = Map.of("value", evaluate(JSON.readTree(line)));
            } catch (RuntimeException e) {
                answer = Map.of("error", e.getClass().getSimpleName() + ": " + String.valueOf(e.getMessage()).replaceFirst("(?s)^Invalid Expression.* due to ", ""));
            }
            out.println(JSON.writeValueAsString(answer));
        }
        out.flush();
    }

    static String evaluate(JsonNode question) throws IOException {
        if (question.has("path")) {
            Object found = JsonPath.using(JAYWAY).parse(question.get("document").asText()).read(JsonPath.compile(question.get("path").asText()));
            return JSON.writeValueAsString(found);
        }
        var attributes = new HashMap<String, String>();
        question.get("attributes").fields().forEachRemaining(a -> attributes.put(a.getKey(), a.getValue().asText()));
        return Query.prepare(question.get("expression").asText()).evaluateExpressions(new StandardEvaluationContext(attributes), null);
    }
}
