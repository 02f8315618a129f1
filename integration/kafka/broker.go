// Package kafka runs a real Kafka broker for integration tests: one KRaft node
// from Maven Central, on loopback only.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"sluice/integration/java"
	"sluice/integration/kdc"
	"sluice/integration/server"
	"sluice/internal/testcert"
)

// The one user of the TLS listener.
const (
	User     = "alice"
	Password = "correct-horse"
)

// Broker runs until its test ends.
type Broker struct {
	Plain, TLS, GSSAPI string // its listeners, as host:port
	CA                 string // the file that vouches for TLS
	Admin              *kadm.Client

	t                 testing.TB
	classpath, config string
	flags             []string
	process           *server.Process
}

const config = `process.roles=broker,controller
node.id=1
log.dirs=%[1]s/data
controller.quorum.voters=1@127.0.0.1:%[2]d
controller.listener.names=CONTROLLER
inter.broker.listener.name=OPEN
listener.security.protocol.map=CONTROLLER:PLAINTEXT,OPEN:PLAINTEXT,TLS:SASL_SSL,KRB:SASL_PLAINTEXT
listeners=CONTROLLER://127.0.0.1:%[2]d,%[3]s
advertised.listeners=%[4]s
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
auto.create.topics.enable=false
log.cleaner.enable=false
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
allow.everyone.if.no.acl.found=true
super.users=User:ANONYMOUS
ssl.keystore.type=PEM
ssl.keystore.location=%[5]s
listener.name.tls.sasl.enabled.mechanisms=SCRAM-SHA-512,PLAIN
listener.name.tls.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.tls.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%[6]s="%[7]s";
`

const kerberosConfig = `sasl.kerberos.service.name=kafka
listener.name.krb.sasl.enabled.mechanisms=GSSAPI
listener.name.krb.gssapi.sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true keyTab="%s" principal="kafka/localhost@%s";
`

// Start starts a broker. It has a GSSAPI listener if realm is not nil.
func Start(t testing.TB, realm *kdc.KDC) *Broker {
	t.Helper()
	dir, certs := t.TempDir(), testcert.New(t)
	b := &Broker{t: t, CA: certs.CA, classpath: java.Classpath(t, "org.apache.kafka:kafka_2.13:3.9.1", "org.slf4j:slf4j-simple:1.7.36")}
	b.flags = []string{"-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"}
	var bound, advertised []string
	listen := func(name string) string {
		port := server.FreePort(t)
		bound, advertised = append(bound, fmt.Sprintf("%s://127.0.0.1:%d", name, port)), append(advertised, fmt.Sprintf("%s://localhost:%d", name, port))
		return fmt.Sprint("localhost:", port)
	}
	b.Plain, b.TLS = listen("OPEN"), listen("TLS")
	var kerberos string
	if realm != nil {
		b.GSSAPI, kerberos = listen("KRB"), fmt.Sprintf(kerberosConfig, realm.Keytab(t, "kafka/localhost"), realm.Realm)
		b.flags = append(b.flags, "-Djava.security.krb5.conf="+realm.Config)
	}
	key, keyErr := os.ReadFile(certs.Key)
	cert, certErr := os.ReadFile(certs.Cert)
	b.check(errors.Join(keyErr, certErr))
	b.config = server.WriteFile(t, dir, "server.properties", fmt.Sprintf(config, dir, server.FreePort(t), strings.Join(bound, ","), strings.Join(advertised, ","),
		server.WriteFile(t, dir, "keystore.pem", string(key)+string(cert)), User, Password)+kerberos)
	server.Run(t, b.command("kafka.tools.StorageTool", "format", "-t", "c2x1aWNlLXRlc3QtMDAwMQ", "-c", b.config,
		"--add-scram", fmt.Sprintf("SCRAM-SHA-512=[name=%s,password=%s]", User, Password)))
	b.Admin = kadm.NewClient(b.Client())
	b.Restart()
	return b
}

func (b *Broker) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *Broker) command(main string, args ...string) *exec.Cmd {
	cmd := java.Command(b.classpath, main, args...)
	cmd.Args = slices.Insert(cmd.Args, 1, b.flags...)
	return cmd
}

// Kill ends the broker at once.
func (b *Broker) Kill() { b.process.Kill() }

// Restart starts it with the data that it had.
func (b *Broker) Restart() {
	b.t.Helper()
	b.process = server.Start(b.t, b.command("kafka.Kafka", b.config))
	b.process.Await("the broker to answer", func() bool {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		brokers, err := b.Admin.ListBrokers(ctx)
		return err == nil && len(brokers) > 0
	})
}

// Client returns a client of the plain listener, which may do anything.
func (b *Broker) Client(opts ...kgo.Opt) *kgo.Client {
	b.t.Helper()
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(b.Plain), kgo.MetadataMinAge(100*time.Millisecond))...)
	b.check(err)
	b.t.Cleanup(client.Close)
	return client
}

// CreateTopic makes a topic, with pairs of a setting's name and value, and waits until it can be used.
func (b *Broker) CreateTopic(name string, partitions int32, settings ...string) {
	b.t.Helper()
	configs := map[string]*string{}
	for pair := range slices.Chunk(settings, 2) {
		configs[pair[0]] = &pair[1]
	}
	_, err := b.Admin.CreateTopic(context.Background(), partitions, 1, configs, name)
	b.check(err)
	b.process.Await("topic "+name, func() bool { return b.Count(name) >= 0 })
}

// Count returns how many messages a topic holds, or -1 if the broker cannot say.
func (b *Broker) Count(topic string) (n int) {
	ends, err := b.Admin.ListEndOffsets(context.Background(), topic)
	if err != nil || ends.Error() != nil {
		return -1
	}
	ends.Each(func(end kadm.ListedOffset) { n += int(end.Offset) })
	return n
}

// Committed returns the sum of a group's offsets.
func (b *Broker) Committed(group string) (n int) {
	offsets, _ := b.Admin.FetchOffsets(context.Background(), group) // there may be none yet
	offsets.Each(func(o kadm.OffsetResponse) { n += int(o.At) })
	return n
}
