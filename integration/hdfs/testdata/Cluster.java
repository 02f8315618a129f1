import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.security.*;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.*;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Runs Hadoop's minicluster as the nameservice "ns", with the configuration on the classpath.
 * Its arguments are a folder, the number of datanodes and, for https, a PEM certificate and key.
 * It obeys one command a line, parted by tabs, and answers each with "reply N: value".
 */
public class Cluster {
  static MiniDFSCluster cluster;
  static DistributedFileSystem fs;
  static int active;
  static final List<MiniDFSCluster.DataNodeProperties> stopped = new ArrayList<>();
  static final Map<String, FSDataOutputStream> writers = new HashMap<>();

  public static void main(String[] args) throws Exception {
    if (args.length > 2) {
      writeKeyStore(new File(args[0], "keystore"), new File(args[2]), new File(args[3]));
    }
    Configuration conf = new HdfsConfiguration();
    UserGroupInformation.setConfiguration(conf);
    MiniDFSNNTopology.NSConf ns = new MiniDFSNNTopology.NSConf("ns");
    for (String id : conf.getTrimmedStrings("dfs.ha.namenodes.ns")) {
      ns.addNN(new MiniDFSNNTopology.NNConf(id)
          .setIpcPort(port(conf, "dfs.namenode.rpc-address.ns." + id))
          .setHttpPort(port(conf, "dfs.namenode.http-address.ns." + id)));
    }
    cluster = new MiniDFSCluster.Builder(new Configuration(conf), new File(args[0], "data"))
        .nnTopology(new MiniDFSNNTopology().addNameservice(ns))
        .numDataNodes(Integer.parseInt(args[1]))
        .build();
    // The second, so that a client has to look for it.
    cluster.transitionToActive(active = 1);
    cluster.waitActive();
    fs = (DistributedFileSystem) FileSystem.get(conf);

    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    int status = 0;
    try {
      int count = 0;
      for (String line; (line = in.readLine()) != null; ) {
        Object value = obey(line.split("\t"));
        System.out.println("reply " + ++count + ": " + value);
      }
    } catch (Exception e) {
      e.printStackTrace();
      status = 1;
    }
    Runtime.getRuntime().halt(status);
  }

  static Object obey(String[] words) throws Exception {
    Path path = words.length > 1 ? new Path(words[1]) : null;
    switch (words[0]) {
      case "shell":
        return new FsShell(fs.getConf()).run(Arrays.copyOfRange(words, 1, words.length));
      case "size":
        return fs.exists(path) ? fs.getContentSummary(path).getLength() : 0;
      case "leases":
        return cluster.getNamesystem(active).getNumFilesUnderConstruction();
      case "write": // and leave the file open
        if (!writers.containsKey(words[1])) {
          writers.put(words[1], fs.exists(path) ? fs.append(path) : fs.create(path));
        }
        writers.get(words[1]).writeBytes(words[2].replace('|', '\n'));
        writers.get(words[1]).hflush();
        break;
      case "close":
        writers.remove(words[1]).close();
        break;
      case "erasure-code":
        fs.enableErasureCodingPolicy("XOR-2-1-1024k");
        fs.setErasureCodingPolicy(path, "XOR-2-1-1024k");
        break;
      case "fail-over":
        cluster.transitionToStandby(active);
        cluster.transitionToActive(active = 1 - active);
        break;
      case "stop":
        while (!cluster.getDataNodes().isEmpty()) {
          stopped.add(cluster.stopDataNode(0));
        }
        cluster.shutdownNameNodes();
        break;
      case "start":
        cluster.restartNameNode(0, false);
        cluster.restartNameNode(1, false);
        while (!stopped.isEmpty()) {
          cluster.restartDataNode(stopped.remove(0), true);
        }
        cluster.transitionToActive(active = 1 - active);
        // A datanode that was stopped while it served WebHDFS would hold its lease for a minute.
        cluster.setLeasePeriod(5_000, 3_600_000, active);
        cluster.waitActive();
        break;
      default:
        throw new IllegalArgumentException(words[0]);
    }
    return 0;
  }

  static int port(Configuration conf, String key) {
    return NetUtils.createSocketAddr(conf.get(key)).getPort();
  }

  static void writeKeyStore(File to, File cert, File key) throws Exception {
    byte[] der = Base64.getMimeDecoder().decode(Files.readString(key.toPath()).replaceAll("-----.*-----", ""));
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    try (InputStream in = new FileInputStream(cert); OutputStream out = new FileOutputStream(to)) {
      Certificate[] chain = {CertificateFactory.getInstance("X.509").generateCertificate(in)};
      char[] password = "password".toCharArray();
      store.setKeyEntry("server", KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(der)), password, chain);
      store.store(out, password);
    }
  }
}
