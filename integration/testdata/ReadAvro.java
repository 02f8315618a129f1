import java.io.File;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;

/** Prints the records of Avro container files as JSON, one a line. */
public class ReadAvro {
    public static void main(String[] files) throws Exception {
        GenericData data = new GenericData();
        data.addLogicalTypeConversion(new Conversions.DecimalConversion());
        data.addLogicalTypeConversion(new TimeConversions.DateConversion());
        data.addLogicalTypeConversion(new TimeConversions.TimestampMillisConversion());
        data.addLogicalTypeConversion(new TimeConversions.TimestampMicrosConversion());
        ObjectMapper json = new ObjectMapper();
        for (String file : files) {
            try (var records = new DataFileReader<>(new File(file), new GenericDatumReader<GenericRecord>(null, null, data))) {
                // A file's reader is lenient about names and defaults, and this parser is not.
                new Schema.Parser().parse(records.getMetaString("avro.schema"));
                for (GenericRecord record : records) {
                    System.out.println(json.writeValueAsString(plain(record)));
                }
            }
        }
    }

    static Object plain(Object value) {
        Map<String, Object> fields = new LinkedHashMap<>();
        if (value instanceof GenericRecord record) {
            record.getSchema().getFields().forEach(f -> fields.put(f.name(), plain(record.get(f.pos()))));
            return fields;
        } else if (value instanceof Map<?, ?> map) {
            map.forEach((key, item) -> fields.put(key.toString(), plain(item)));
            return fields;
        } else if (value instanceof List<?> list) {
            return list.stream().map(ReadAvro::plain).toList();
        } else if (value instanceof ByteBuffer bytes) {
            return StandardCharsets.UTF_8.decode(bytes).toString();
        }
        return value == null || value instanceof Number || value instanceof Boolean ? value : value.toString();
    }
}
