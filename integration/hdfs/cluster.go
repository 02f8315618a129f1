// Package hdfs runs Hadoop's minicluster, with two namenodes, on loopback only.
package hdfs

import (
	_ "embed"
	"fmt"
	"html"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sluice/integration/java"
)

//go:embed testdata/Cluster.java
var launcher []byte

// Setup is a cluster that is ready to start. Its Dir serves as HADOOP_CONF_DIR.
type Setup struct {
	Dir, Classpath string
	Properties     map[string]string
}

// Prepare fetches Hadoop if need be, and writes a configuration into dir.
func Prepare(dir string, extra map[string]string) (*Setup, error) {
	jars, err := java.Resolve(
		"org.apache.hadoop:hadoop-common:3.4.1", "org.apache.hadoop:hadoop-common:3.4.1:tests",
		"org.apache.hadoop:hadoop-hdfs:3.4.1", "org.apache.hadoop:hadoop-hdfs:3.4.1:tests",
		"org.apache.hadoop:hadoop-hdfs-client:3.4.1", "org.mockito:mockito-core:2.28.2", "junit:junit:4.13.2",
		"com.fasterxml.jackson.core:jackson-core:2.12.7") // or Maven picks an older one than Hadoop needs
	if err != nil {
		return nil, err
	}
	s := &Setup{dir, dir + string(filepath.ListSeparator) + jars, map[string]string{
		"fs.defaultFS":                          "hdfs://ns",
		"hadoop.tmp.dir":                        filepath.Join(dir, "tmp"),
		"dfs.nameservices":                      "ns",
		"dfs.ha.namenodes.ns":                   "a,b",
		"dfs.ha.standby.checkpoints":            "false",
		"dfs.client.failover.proxy.provider.ns": "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
		"dfs.datanode.https.address":            "127.0.0.1:0",
		"dfs.replication":                       "1",
	}}
	for _, kind := range []string{"rpc", "http", "https"} {
		for _, id := range []string{"a", "b"} {
			// Each is held until all are chosen, so that they differ.
			l, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				return nil, err
			}
			defer l.Close() //nolint:errcheck // nothing was sent
			s.Properties["dfs.namenode."+kind+"-address.ns."+id] = fmt.Sprint("localhost:", l.Addr().(*net.TCPAddr).Port)
		}
	}
	maps.Copy(s.Properties, extra)
	for name, text := range map[string]string{
		"Cluster.java":     string(launcher),
		"core-site.xml":    XML(s.Properties),
		"hdfs-site.xml":    XML(s.Properties),
		"ssl-server.xml":   XML(map[string]string{"ssl.server.keystore.location": filepath.Join(dir, "keystore"), "ssl.server.keystore.password": "password", "ssl.server.keystore.keypassword": "password"}),
		"log4j.properties": "log4j.rootLogger=ERROR,out\nlog4j.appender.out=org.apache.log4j.ConsoleAppender\nlog4j.appender.out.layout=org.apache.log4j.SimpleLayout\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Command runs the cluster until its input ends. testdata/Cluster.java says what it obeys.
func (s *Setup) Command(datanodes int, certAndKey ...string) *exec.Cmd {
	cmd := java.Command(s.Classpath, filepath.Join(s.Dir, "Cluster.java"), append([]string{s.Dir, strconv.Itoa(datanodes)}, certAndKey...)...)
	cmd.Args = slices.Insert(cmd.Args, 1, "--add-opens=java.base/java.lang=ALL-UNNAMED") // for WebHDFS's libraries
	return cmd
}

// XML writes properties as Hadoop reads them.
func XML(properties map[string]string) string {
	var text strings.Builder
	for name, value := range properties {
		fmt.Fprintf(&text, "<property><name>%s</name><value>%s</value></property>\n", name, html.EscapeString(value))
	}
	return "<configuration>\n" + text.String() + "</configuration>\n"
}
