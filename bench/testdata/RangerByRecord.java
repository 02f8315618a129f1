import com.bazaarvoice.jolt.Shiftr;
import com.fasterxml.jackson.core.*;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.management.OperatingSystemMXBean;
import java.io.*;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.sql.*;
import java.util.*;
import javax.xml.stream.*;
import org.apache.calcite.DataContext;
import org.apache.calcite.jdbc.CalciteConnection;
import org.apache.calcite.linq4j.*;
import org.apache.calcite.rel.type.*;
import org.apache.calcite.schema.ScannableTable;
import org.apache.calcite.schema.impl.AbstractTable;
import org.apache.calcite.sql.type.SqlTypeName;

/**
 * The work of examples/ranger-by-record, done with the libraries that NiFi does it with.
 *
 * <pre>RangerByRecord INPUT FOLDER PASSES SHIFT-SPEC QUERY...</pre>
 *
 * It prints the process's CPU seconds for each pass. It does less than NiFi would: records stay
 * in memory from one stage to the next, where NiFi writes them out and parses them again for each
 * query, and it keeps no repository and syncs nothing.
 */
public class RangerByRecord {
    static final int BATCH = 1000;

    /** The batch at hand. It has a column for each field seen so far. */
    public static class FlowFile extends AbstractTable implements ScannableTable {
        final Map<String, Integer> positions = new HashMap<>();
        final List<SerializedString> columns = new ArrayList<>();
        final List<Object[]> rows = new ArrayList<>();

        void add(Map<String, Object> record) {
            Object[] row = new Object[columns.size()];
            for (var field : record.entrySet()) {
                Integer at = positions.get(field.getKey());
                if (at == null) {
                    positions.put(field.getKey(), at = columns.size());
                    columns.add(new SerializedString(field.getKey()));
                    rows.replaceAll(earlier -> Arrays.copyOf(earlier, columns.size()));
                    row = Arrays.copyOf(row, columns.size());
                }
                row[at] = field.getValue();
            }
            rows.add(row);
        }

        public RelDataType getRowType(RelDataTypeFactory types) {
            var row = types.builder();
            for (var column : columns) row.add(column.getValue(), SqlTypeName.VARCHAR).nullable(true);
            return row.build();
        }

        public Enumerable<Object[]> scan(DataContext root) {
            return Linq4j.asEnumerable(rows);
        }
    }

    final ObjectMapper json = new ObjectMapper();
    final FlowFile flowFile = new FlowFile();
    final Connection calcite = DriverManager.getConnection("jdbc:calcite:lex=MYSQL_ANSI;timeZone=UTC");
    final List<PreparedStatement> statements = new ArrayList<>();
    final Map<String, JsonGenerator> files = new HashMap<>();
    final Path folder;
    final Shiftr shift;
    final List<String> queries;
    int preparedColumns;

    RangerByRecord(Path folder, String spec, List<String> queries) throws Exception {
        this.folder = folder;
        this.shift = new Shiftr(json.readValue(spec, Map.class));
        this.queries = queries;
        calcite.unwrap(CalciteConnection.class).getRootSchema().add("FLOWFILE", flowFile);
    }

    public static void main(String[] args) throws Exception {
        var cutter = new RangerByRecord(Path.of(args[1]), args[3], List.of(args).subList(4, args.length));
        var process = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        for (int left = Integer.parseInt(args[2]); left > 0; left--) {
            long begin = process.getProcessCpuTime();
            cutter.pass(args[0]);
            System.out.println((process.getProcessCpuTime() - begin) / 1e9);
        }
    }

    @SuppressWarnings("unchecked")
    void pass(String input) throws Exception {
        try (var in = new BufferedInputStream(new FileInputStream(input), 1 << 16)) {
            XMLStreamReader xml = XMLInputFactory.newFactory().createXMLStreamReader(in);
            xml.nextTag();
            while (xml.nextTag() == XMLStreamConstants.START_ELEMENT) {
                flowFile.add((Map<String, Object>) shift.transform(readDoc(xml)));
                if (flowFile.rows.size() == BATCH) query();
            }
        }
        query();
        for (var file : files.values()) file.close();
        files.clear();
    }

    /** Returns what XMLReader makes of a doc with the example's schema. */
    static Map<String, Object> readDoc(XMLStreamReader xml) throws XMLStreamException {
        var fields = new ArrayList<Object>(32);
        while (xml.nextTag() == XMLStreamConstants.START_ELEMENT) {
            var field = new HashMap<String, Object>(4);
            field.put("name", xml.getAttributeValue(null, "name"));
            String text = xml.getElementText();
            field.put("value", text.isBlank() ? null : text);
            fields.add(field);
        }
        return Collections.singletonMap("field", fields);
    }

    /** Runs every query on the batch. As in QueryRecord, they are prepared again only for a new schema. */
    void query() throws Exception {
        if (preparedColumns != flowFile.columns.size()) {
            preparedColumns = flowFile.columns.size();
            statements.clear();
            for (String query : queries) statements.add(calcite.prepareStatement(query));
        }
        for (var statement : statements) {
            try (ResultSet result = statement.executeQuery()) {
                while (result.next()) write(result);
            }
        }
        flowFile.rows.clear();
    }

    void write(ResultSet row) throws Exception {
        JsonGenerator out = file(row.getString(flowFile.positions.get("repo") + 1));
        out.writeStartObject();
        for (int i = 0; i < preparedColumns; i++) {
            String value = row.getString(i + 1);
            if (value != null) {
                out.writeFieldName(flowFile.columns.get(i));
                out.writeString(value);
            }
        }
        out.writeEndObject();
        out.writeRaw('\n');
    }

    JsonGenerator file(String repo) throws IOException {
        JsonGenerator out = files.get(repo);
        if (out == null) {
            Path path = Files.createDirectories(folder.resolve(repo)).resolve("audits.json");
            out = json.createGenerator(new BufferedOutputStream(Files.newOutputStream(path), 1 << 16));
            files.put(repo, out.setRootValueSeparator(null));
        }
        return out;
    }
}
