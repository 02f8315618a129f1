//go:build integration

// Package s3_test runs sluice against SeaweedFS.
package s3_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"sluice/integration/server"
)

const identities = `{"identities": [
	{"name": "admin", "credentials": [{"accessKey": "admin-id", "secretKey": "admin-secret"}], "actions": ["Admin", "Read", "Write", "List"]},
	{"name": "reader", "credentials": [{"accessKey": "reader-id", "secretKey": "reader-secret"}], "actions": ["Read", "List"]}
]}`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// store is a SeaweedFS with the bucket "logs".
type store struct {
	*server.Process
	t       *testing.T
	command []string
	dir     string
	address string
	client  *minio.Client
}

func newStore(t *testing.T) *store {
	s := &store{t: t, dir: t.TempDir()}
	s.command = []string{
		filepath.Join(server.Conda(t, "seaweedfs=4.18"), "bin", "weed"), "server", "-dir=" + s.dir,
		"-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.minFreeSpace=0",
		"-s3", "-s3.config=" + server.WriteFile(t, s.dir, "s3.json", identities), "-s3.port.iceberg=0",
		"-filer.localSocket=" + filepath.Join(s.dir, "filer.sock"), "-s3.localSocket=" + filepath.Join(s.dir, "s3.sock"),
	}
	var ports []int
	for len(ports) < 8 {
		if port := server.FreePort(t); !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	for i, part := range []string{"master", "volume", "filer", "s3"} {
		port, grpc := ports[2*i], ports[2*i+1]
		// It has no option for the place of this socket, and leaves it behind.
		t.Cleanup(func() { _ = os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", part, grpc)) })
		s.command = append(s.command, fmt.Sprintf("-%s.port=%d", part, port), fmt.Sprintf("-%s.port.grpc=%d", part, grpc))
		s.address = fmt.Sprint("127.0.0.1:", port) // the last is the one for S3
	}
	var err error
	s.client, err = minio.New(s.address, &minio.Options{Creds: credentials.NewStaticV4("admin-id", "admin-secret", ""), Region: "us-east-1", MaxRetries: 1})
	must(t, err)
	s.start()
	return s
}

// start belongs to the outermost test, so that the store outlives a subtest that restarts it.
func (s *store) start() {
	cmd := exec.Command(s.command[0], s.command[1:]...)
	cmd.Dir, cmd.Env = s.dir, []string{"HOME=" + s.dir, "TMPDIR=" + s.dir} // no config from elsewhere
	s.Process = server.Start(s.t, cmd)
	s.Await("it stores an object", func() bool {
		ctx, cancel := context.WithTimeout(s.t.Context(), 10*time.Second)
		defer cancel()
		_ = s.client.MakeBucket(ctx, "logs", minio.MakeBucketOptions{}) // the write shows whether it exists
		_, err := s.client.PutObject(ctx, "logs", "ready", strings.NewReader("x"), 1, minio.PutObjectOptions{})
		return err == nil
	})
}

func (s *store) keys(t *testing.T, prefix string) (keys []string) {
	t.Helper()
	for o := range s.client.ListObjectsIter(t.Context(), "logs", minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		must(t, o.Err)
		keys = append(keys, o.Key)
	}
	return keys
}

// read joins the objects under prefix, in the order of their keys.
func (s *store) read(t *testing.T, prefix string) string {
	t.Helper()
	var all strings.Builder
	for _, key := range s.keys(t, prefix) {
		o, err := s.client.GetObject(t.Context(), "logs", key, minio.GetObjectOptions{})
		must(t, err)
		_, err = io.Copy(&all, o)
		must(t, err)
		must(t, o.Close())
	}
	return all.String()
}

func (s *store) uploads(t *testing.T) (n int) {
	t.Helper()
	for upload := range s.client.ListIncompleteUploads(t.Context(), "logs", "", true) {
		must(t, upload.Err)
		n++
	}
	return n
}

// access returns the options that reach a store as its administrator.
func access(address string) string {
	return "type: s3, endpoint: 'http://" + address + "', access_key: admin-id, secret_key: admin-secret"
}

// configure writes a config with one source and one sink, and returns its path.
func configure(t *testing.T, dir, source, sinkName, sink string) string {
	return server.WriteFile(t, dir, "sluice.yaml", fmt.Sprintf(
		"sources: {in: {%s}}\nflows: {all: {from: in, to: %s}}\nsinks: {%[2]s: {%s}}\n", source, sinkName, sink))
}

const fromFile = "type: file, paths: [in.log]"

func lines(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, "line %08d %s\n", i, strings.Repeat("x", 85))
	}
	return text.String()
}

func feed(t *testing.T, dir, text string) {
	t.Helper()
	f, err := os.OpenFile(filepath.Join(dir, "in.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(t, err)
	_, err = f.WriteString(text)
	must(t, err)
	must(t, f.Close())
}

// wantLines checks that got is the first n lines, each once and in order.
func wantLines(t *testing.T, got string, n int) {
	t.Helper()
	if got == lines(0, n) {
		return
	}
	seen := map[string]bool{}
	for line := range strings.Lines(got) {
		seen[line] = true
	}
	t.Fatalf("of %d lines, %d are lost and %d repeated, or they are out of order", n, n-len(seen), strings.Count(got, "\n")-len(seen))
}

// wantFailure runs sluice, and checks what it says.
func wantFailure(t *testing.T, want string, args ...string) {
	t.Helper()
	out, err := server.Sluice(t, args...).CombinedOutput()
	if err == nil || !strings.Contains(string(out), want) || strings.Contains(string(out), "-secret") {
		t.Fatalf("sluice %s: %v, and it should say %q and no secret:\n%s", args, err, want, out)
	}
}
