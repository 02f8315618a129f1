import java.nio.file.*;
import java.util.*;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.*;

/** Prints the files below each folder as Hadoop and Avro read them, with N for the counter in their names. */
public class Dump {
  public static void main(String[] folders) throws Exception {
    for (String folder : folders) {
      for (Path file : Files.walk(Path.of(folder)).filter(Files::isRegularFile).sorted().toArray(Path[]::new)) {
        String name = Path.of(folder).relativize(file).toString();
        if (name.endsWith(".crc")) continue;
        System.out.println(name.replaceAll("\\.\\d{13}", ".N"));
        if (name.startsWith("seq")) {
          sequence(file);
        } else if (name.startsWith("avro")) {
          for (GenericRecord r : new DataFileReader<GenericRecord>(file.toFile(), new GenericDatumReader<>())) {
            System.out.println(r.getSchema() + " " + new TreeMap<>((Map<?, ?>) r.get("headers")) + " "
                + java.nio.charset.StandardCharsets.UTF_8.decode((java.nio.ByteBuffer) r.get("body")));
          }
        } else {
          var in = Files.newInputStream(file);
          System.out.print(new String((name.endsWith(".gz") ? new java.util.zip.GZIPInputStream(in) : in).readAllBytes()));
        }
      }
      System.out.println("====");
    }
  }

  static void sequence(Path file) throws Exception {
    try (var in = new SequenceFile.Reader(new Configuration(), SequenceFile.Reader.file(new org.apache.hadoop.fs.Path(file.toUri())))) {
      System.out.println(in.getValueClassName() + " " + in.getCompressionType());
      var key = new LongWritable();
      var value = (BinaryComparable) in.getValueClass().getConstructor().newInstance();
      while (in.next(key, (Writable) value)) System.out.println(key + " " + new String(value.getBytes(), 0, value.getLength()));
    }
  }
}
