//go:build integration

package flumerpc

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/component"
	"sluice/integration/java"
	"sluice/integration/server"
	"sluice/internal/connector/avro"
	"sluice/internal/intaketest"
	"sluice/internal/secure"
	"sluice/internal/sinktest"
	"sluice/record"
)

const password = "changeit"

// A way is a round trip: our sink, Flume's source, Flume's sink, our source.
type way struct {
	name, compression, store string

	port int // of Flume's source
	in   intaketest.Intake
}

// The channel holds less than is sent, so Flume may answer FAILED too.
const flumeWay = `
a.sources.NAME.type = avro
a.sources.NAME.bind = 127.0.0.1
a.sources.NAME.port = THERE
a.sources.NAME.channels = NAME
a.sources.NAME.compression-type = PACKING
a.sources.NAME.interceptors = via
a.sources.NAME.interceptors.via.type = static
a.sources.NAME.interceptors.via.key = via
a.sources.NAME.interceptors.via.value = flume
a.channels.NAME.type = memory
a.channels.NAME.capacity = 200
a.channels.NAME.keep-alive = 0
a.sinks.NAME.type = avro
a.sinks.NAME.hostname = 127.0.0.1
a.sinks.NAME.port = BACK
a.sinks.NAME.channel = NAME
a.sinks.NAME.compression-type = PACKING
`

const flumeTLS = `
a.sources.NAME.ssl = true
a.sources.NAME.keystore = DIR/key.STORE
a.sources.NAME.keystore-password = changeit
a.sources.NAME.keystore-type = STORE
a.sinks.NAME.ssl = true
a.sinks.NAME.truststore = DIR/trust.STORE
a.sinks.NAME.truststore-password = changeit
a.sinks.NAME.truststore-type = STORE
`

func TestRoundTripThroughFlume(t *testing.T) {
	dir := t.TempDir()
	makeStores(t, dir)
	// The two have different versions of Avro and Netty, and layer TLS and deflate in opposite orders.
	for _, version := range []string{Latest, "1.9.0"} {
		t.Run(version, func(t *testing.T) { roundTrips(t, version, dir) })
	}
}

func roundTrips(t *testing.T, version, dir string) {
	classpath, err := Classpath(version)
	if err != nil {
		t.Fatal(err)
	}
	ways := []*way{
		{name: "plain"},
		{name: "deflate", compression: "deflate"},
		{name: "jks", store: "JKS"},
		{name: "pkcs12", store: "PKCS12"},
		{name: "both", compression: "deflate", store: "JKS"},
	}
	var names, config string
	for _, w := range ways {
		names, config = names+" "+w.name, config+w.listen(t, dir)
	}
	config += fmt.Sprintf("a.sources = %[1]s\na.channels = %[1]s\na.sinks = %[1]s\n", names)
	flume := server.Start(t, java.Command(classpath, Main, "-n", "a", "-f", server.WriteFile(t, dir, "flume.conf", config)))
	t.Run("way", func(t *testing.T) {
		for _, w := range ways {
			flume.AwaitPort(w.port)
			t.Run(w.name, func(t *testing.T) {
				t.Parallel()
				w.check(t, dir)
			})
		}
	})
}

// listen starts our source, and returns Flume's part of the way.
func (w *way) listen(t *testing.T, dir string) string {
	o, config := avro.SourceType.Options().(*avro.SourceOptions), flumeWay
	w.compression, w.port = cmp.Or(w.compression, "none"), server.FreePort(t)
	if o.Listen, o.Compression = "127.0.0.1:0", w.compression; w.store != "" {
		o.TLS.Stores, config = secure.Stores{Keystore: filepath.Join(dir, "key."+w.store), KeystorePassword: password}, config+flumeTLS
	}
	address, _ := w.in.Listen(t, o)
	_, back, _ := strings.Cut(address, ":")
	return strings.NewReplacer("NAME", w.name, "THERE", fmt.Sprint(w.port), "BACK", back, "PACKING", w.compression, "STORE", w.store, "DIR", dir).Replace(config)
}

func (w *way) check(t *testing.T, dir string) {
	o := avro.SinkType.Options().(*avro.SinkOptions)
	if o.Server, o.Compression = fmt.Sprint("127.0.0.1:", w.port), w.compression; w.store != "" {
		o.TLS.Stores = secure.Stores{Truststore: filepath.Join(dir, "trust."+w.store), TruststorePassword: password}
	}
	out := sinktest.Must(t, o)
	if err := out.Sink.(component.Prober).Probe(t.Context()); err != nil {
		t.Fatal(err)
	}
	headers := func(i int) []record.Attribute {
		return []record.Attribute{{Name: "empty"}, {Name: "n", Value: fmt.Sprint(i)}, {Name: "via", Value: "flume"}, {Name: "zöne", Value: "a=b, é"}}
	}
	bodies := []string{"", "\x00\xff not text\nand two lines", strings.Repeat("many buffers ", 20_000)}
	for len(bodies) < 450 {
		bodies = append(bodies, fmt.Sprint("line ", len(bodies)))
	}
	for i, body := range bodies {
		out.Attributes = slices.Delete(headers(i), 2, 3) // Flume adds that one
		out.Add(body)
	}
	w.in.Await(t, "Flume to take all", func() bool {
		err := out.Deliver()
		if err != nil && !strings.Contains(err.Error(), "FAILED") {
			t.Fatal(err)
		}
		return err == nil
	})
	w.in.Await(t, "all to come back", func() bool { return len(w.in.Events()) >= len(bodies) })
	if got := w.in.Texts(); !slices.Equal(got, bodies) {
		t.Fatalf("%d events came back, and they are not the %d that were sent", len(got), len(bodies))
	}
	for i, d := range w.in.Details() {
		slices.SortFunc(d.Attributes, func(a, b record.Attribute) int { return strings.Compare(a.Name, b.Name) })
		if !slices.Equal(d.Attributes, headers(i)) {
			t.Fatalf("event %d has the headers %q", i, d.Attributes)
		}
	}
}

// makeStores does as Flume's users do, so the certificate signs itself and names no host.
func makeStores(t *testing.T, dir string) {
	for _, args := range []string{
		"-genkeypair -keyalg RSA -dname CN=collector -keystore key.JKS -storetype JKS -keypass changeit",
		"-importkeystore -srckeystore key.JKS -srcstorepass changeit -destkeystore key.PKCS12 -deststoretype PKCS12",
		"-exportcert -keystore key.JKS -file cert",
		"-importcert -file cert -keystore trust.JKS -storetype JKS",
		"-importcert -file cert -keystore trust.PKCS12 -storetype PKCS12",
	} {
		keytool := exec.Command("keytool", append(strings.Fields(args), "-noprompt", "-storepass", password, "-J-XX:TieredStopAtLevel=1")...)
		keytool.Dir = dir
		if out, err := keytool.CombinedOutput(); err != nil {
			t.Fatalf("keytool %s: %v\n%s", args, err, out)
		}
	}
}
