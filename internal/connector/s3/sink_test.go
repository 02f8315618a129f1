package s3

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/internal/secure"
	"sluice/record"
)

const long = "a line that takes three parts"

func TestEachObjectHasItsOwnKey(t *testing.T) {
	r := newRig(t)
	r.options.Roll.Count = 1
	must(t, r.open())
	r.send("a b+c%2F?é/s.log", "1", "2", "3")
	for _, key := range r.want("1\n", "2\n", "3\n") {
		if !regexp.MustCompile(`^app/a b\+c%2F\?é/s-\d{8}T[\d.]+Z-\w{8}\.log$`).MatchString(key) {
			t.Errorf("the key is %q", key)
		}
	}
}

func TestLostReplyStoresOnce(t *testing.T) {
	for _, c := range []struct{ lost, line, last string }{
		{"PUT", "short", "PUT"}, {"begin", long, "complete"}, {"part 2", long, "complete"}, {"complete", long, "complete"},
	} {
		t.Run(c.lost, func(t *testing.T) {
			r := newRig(t)
			must(t, r.open())
			r.send("s.log", c.line)
			r.inject(dropReply(c.lost))
			wantError(t, r.finish(), "cannot write s3://logs/app/s-")
			r.inject(nil)
			must(t, r.open())
			r.want(c.line + "\n")
			r.wantNoUploads()
			if n := r.count(c.last); n != 1 {
				t.Errorf("it was stored %d times", n)
			}
		})
	}
}

func TestKeyThatMayOnlyWrite(t *testing.T) {
	r := newRig(t)
	must(t, r.open())
	r.send("s.log", "short")
	r.inject(dropReply("PUT"))
	wantError(t, r.finish(), "cannot write")
	// A second write would show, by undoing this.
	keys, _ := r.objects()
	r.put(keys[0], "first\n")
	r.inject(refuse("AccessDenied", "HEAD", "list", "uploads"))
	must(t, r.open())
	r.want("first\n")

	r.send("s.log", long)
	r.inject(dropReply("part 2"))
	wantError(t, r.finish(), "cannot write")
	r.inject(refuse("AccessDenied", "HEAD", "list", "uploads"))
	must(t, r.open())
	if r.want("first\n", long+"\n"); !strings.Contains(r.log.String(), "may be left in the bucket") {
		t.Errorf("the log says %q", r.log.String())
	}
}

func TestCrashKeepsWhatWasSynced(t *testing.T) {
	r := newRig(t)
	must(t, r.open())
	r.send("s.log", "1")
	_, err := r.w.Sync(t.Context())
	must(t, err)
	r.send("s.log", "2")
	must(t, r.open())
	r.want("1\n", "2\n")
}

func TestRefusalHoldsRecordsAndHidesSecrets(t *testing.T) {
	r := newRig(t)
	must(t, r.open())
	r.send("s.log", "1")
	r.inject(refuse("SignatureDoesNotMatch"))
	// While it cannot open it takes no more, so the spool does not grow.
	for _, err := range []error{r.finish(), r.open(), r.build().Probe(t.Context())} {
		wantError(t, err, "wrong credentials")
		if all := fmt.Sprintf("%v %s %s", err, r.notes, &r.log); strings.Contains(all, "hush") {
			t.Errorf("a secret shows in %s", all)
		}
	}
	r.inject(nil)
	must(t, r.open())
	r.want("1\n")
}

func TestWaitingFilesFollowACorrectedPath(t *testing.T) {
	r := newRig(t)
	r.options.Path = "s3://lgos/ap/%Y/"
	must(t, r.open())
	r.send("2027/s.log", "1")
	wantError(t, r.finish(), "NoSuchBucket")
	r.options.Path = "s3://logs/%Y/"
	must(t, r.open())
	if keys := r.want("1\n"); !strings.HasPrefix(keys[0], "2027/s-") {
		t.Errorf("the key is %q", keys[0])
	}
}

func TestSilentStoreTimesOut(t *testing.T) {
	r := newRig(t)
	r.options.Timeout = 50 * time.Millisecond
	r.inject(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
		return true
	})
	must(t, r.open())
	r.send("s.log", "1")
	wantError(t, r.finish(), "timeout")
}

func TestRetentionDeletesOnlyItsOwn(t *testing.T) {
	r := newRig(t)
	r.options.Path, r.options.Roll.Count, r.options.Retention.Count = "s3://logs/app/%d/", 1, 2
	r.put("app/00/s-20200101T000000.000Z-stranger.log", "theirs\n")
	r.put("app/01", "named like a folder\n")
	r.put("app/02", "so is this\n")
	must(t, r.open())
	r.send("01/s.log", "1", "2")
	must(t, r.finish())
	r.send("02/s.log", "3")
	r.want("theirs\n", "named like a folder\n", "2\n", "so is this\n", "3\n")
}

func TestRecordWithTooLongAKeyFails(t *testing.T) {
	r := newRig(t)
	r.options.Path = component.PathTemplate("s3://logs/" + strings.Repeat("prefix/", 130) + "${message}/")
	encoder, err := r.build().Encoder(&component.Scope{Shape: component.LineShape()})
	must(t, err)
	out := &component.Chunks{Arena: new(record.Arena)}
	encoder.Encode([]*record.Record{line("short"), line(strings.Repeat("long", 30))}, out)
	if len(out.List) != 1 || len(out.Failed) != 1 {
		t.Fatalf("%d chunks and %d failures", len(out.List), len(out.Failed))
	}
	wantError(t, out.Failed[0].Err, "too long")
}

func line(text string) *record.Record {
	return &record.Record{Fields: []record.Field{{Name: "message", Value: record.Text(text)}}}
}

func TestProbeLeavesNothing(t *testing.T) {
	r := newRig(t)
	must(t, r.build().Probe(t.Context()))
	r.wantNoUploads()
	r.inject(refuse("RequestTimeTooSkewed"))
	wantError(t, r.build().Probe(t.Context()), "clock skew")
	r.inject(refuse("AccessDenied", "list"))
	must(t, r.build().Probe(t.Context()))
	r.options.Retention.Count = 1
	wantError(t, r.build().Probe(t.Context()), "no permission")
	if keys, _ := r.objects(); len(keys) > 0 {
		t.Errorf("it left %q", keys)
	}
}

func TestCertificateIsVerified(t *testing.T) {
	r := newRig(t)
	server := httptest.NewTLSServer(r.fake)
	defer server.Close()
	r.options.Endpoint = server.URL
	wantError(t, secure.Explain(r.build().Probe(t.Context())), "unknown CA")
	r.options.TLS.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(r.options.TLS.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	must(t, r.open())
	r.send("s.log", long)
	r.want(long + "\n")
}

func TestCredentialsInOrder(t *testing.T) {
	file := filepath.Join(t.TempDir(), "credentials")
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY", "AWS_PROFILE"} {
		t.Setenv(name, "")
	}
	t.Setenv("AWS_CONFIG_FILE", file+".absent")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
	s := new(service)
	check := func(want string) {
		t.Helper()
		keys, err := s.keys()
		must(t, err)
		if key, _ := keys.GetWithContext(nil); key.AccessKeyID != want {
			t.Errorf("it uses %q, want %q", key.AccessKeyID, want)
		}
	}
	_, err := s.keys()
	wantError(t, err, "no credentials: set")
	must(t, os.WriteFile(file, []byte("[default]\naws_secret_access_key hush\n"), 0o600))
	if _, err := s.keys(); err == nil || strings.Contains(err.Error(), "hush") {
		t.Errorf("a broken file gives %v", err)
	}
	must(t, os.WriteFile(file, []byte("[default]\naws_access_key_id=file\naws_secret_access_key=x\n"), 0o600))
	check("file")
	t.Setenv("AWS_ACCESS_KEY_ID", "environment")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "x")
	check("environment")
	s.AccessKey, s.SecretKey = "option", "x"
	check("option")
}

func TestMistakes(t *testing.T) {
	r := newRig(t)
	check := func(change func(*SinkOptions), want string) {
		t.Helper()
		o := r.options
		change(&o)
		_, err := o.Build(component.Env{Dir: "/srv", Name: "s"})
		wantError(t, err, want)
	}
	check(func(o *SinkOptions) { o.Path = "logs/app/" }, "looks like s3://bucket/prefix/")
	check(func(o *SinkOptions) { o.Path = "s3://${host}/app/" }, "fixed bucket")
	check(func(o *SinkOptions) { o.Path = "s3://store:9000/logs/" }, "goes in `endpoint`")
	check(func(o *SinkOptions) { o.Path = "s3://logs/../other/" }, "cannot hold")
	check(func(o *SinkOptions) { o.Path = "s3://logs/app.log" }, "end the path with /")
	check(func(o *SinkOptions) { o.Roll.Size, o.Roll.Age = 0, 0 }, "set a size")
	check(func(o *SinkOptions) { o.Endpoint += "/logs" }, "no bucket in it")
	check(func(o *SinkOptions) { o.TLS.Enabled = true }, "in the clear")
	check(func(o *SinkOptions) { o.SecretKey = "" }, "go together")
	check(func(o *SinkOptions) { o.InstanceRole = true }, "either")
}
