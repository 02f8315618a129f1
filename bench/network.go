//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"sluice/bench/loggen"
)

// A link is a job with the network on one side and a file on the other.
type link struct {
	name string
	// Either feed sends the input to a tool, which writes it to a file, or
	// collect takes one request of a tool that reads the input from a file.
	feed    func(address, input string) error
	collect func(body []byte) (records int, reply string)
	log     loggen.Kind
	headers bool       // the input has a syslog header before each line
	parsed  bool       // which the tools take off
	tools   []linkTool // sluice first
}

// A linkTool is a program set up for a link, with the address to listen at or send to.
type linkTool struct {
	name, program string
	setup         func(dir folder, input, address string) (argv []string, err error)
}

const linkFlow = "all"

func networkSuite(b *bench) error {
	links := []link{
		{name: "syslog in", feed: feedTCP, log: loggen.Log4j, headers: true, tools: b.syslogIn(false)},
		{name: "syslog in, parsed", feed: feedTCP, log: loggen.Log4j, headers: true, parsed: true, tools: b.syslogIn(true)},
		{name: "HTTP in", feed: feedHTTP, log: loggen.Ranger, tools: b.httpIn()},
		{name: "Elasticsearch out", collect: collectBulk, log: loggen.Log4j, tools: b.elasticsearchOut()},
		{name: "HEC out", collect: collectHEC, log: loggen.Log4j, tools: b.hecOut()},
	}
	var all []*trial
	card := newScorecard()
	for _, l := range links {
		trials, err := b.measureLink(l)
		if err != nil {
			return fmt.Errorf("%s: %w", l.name, err)
		}
		scoreLead(card, trials[0], trials[1:], atLeast(2), target{})
		all = append(all, trials...)
	}
	fmt.Printf("Median of %d, on loopback. Sluice journals and syncs; the peers do not. Every line arrived.\n\n", b.runs)
	usageTable(all).print()
	card.print()
	return nil
}

func (b *bench) linkJob(l link) (job, error) {
	w, input := workload{name: l.name, hash: hashText, flows: []flow{{linkFlow, nil, keepAll}}}, b.input(l.log)
	if l.log.File == loggen.Ranger.File {
		w.hash = hashJSON
	}
	if l.parsed {
		w.flows[0].reference = func(line []byte) ([]byte, error) { return line[len(syslogHeader):], nil }
	}
	if l.headers {
		log := input
		if input = folder(b.scratch).file("syslog.log"); sizeOf(input) == 0 {
			if err := addHeaders(input, log); err != nil {
				return job{}, err
			}
		}
	}
	return newJob(w, input)
}

func (b *bench) measureLink(l link) ([]*trial, error) {
	progress("%s: measuring", l.name)
	j, err := b.linkJob(l)
	if err != nil {
		return nil, err
	}
	figures := make([]struct{ cpu, wall, peak []float64 }, len(l.tools))
	for range b.runs {
		for i, tool := range l.tools {
			if i > 0 && !(peer{program: tool.program}).installed() {
				continue
			}
			err := b.inFolder(func(dir folder) error {
				u, err := b.runLink(dir, l, tool, j)
				f := &figures[i]
				f.cpu, f.wall, f.peak = append(f.cpu, u.CPU), append(f.wall, u.Wall), append(f.peak, u.Peak)
				return err
			})
			if err != nil {
				return nil, fmt.Errorf("%s: %w", tool.name, err)
			}
		}
	}
	var trials []*trial
	for i, f := range figures {
		if len(f.cpu) > 0 {
			trials = append(trials, &trial{tool: l.tools[i].name, job: j, usage: usage{percentile(f.cpu, 50), percentile(f.wall, 50), percentile(f.peak, 50)}})
		}
	}
	return trials, nil
}

func (b *bench) runLink(dir folder, l link, tool linkTool, j job) (u usage, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return u, err
	}
	address := listener.Addr().String()
	var collected atomic.Int64
	if l.feed != nil {
		err = listener.Close() // the port is the tool's
	} else {
		server := &http.Server{Handler: collector(l.collect, &collected)}
		defer server.Close()      //nolint:errcheck // it only counts
		go server.Serve(listener) //nolint:errcheck // likewise
	}
	argv, setupErr := tool.setup(dir, j.input, address)
	if err = errors.Join(err, setupErr); err != nil {
		return u, err
	}
	syscall.Sync()
	p, err := b.start(dir, command{argv: append([]string{tool.program}, argv...), stdout: dir.output(linkFlow)})
	if err != nil {
		return u, err
	}
	defer p.stop()
	if l.feed != nil {
		return feedAndCheck(p, dir, l, j, address)
	}
	want := int64(j.linesOut())
	if err := p.await("the last line", 2*time.Millisecond, func() (bool, error) { return collected.Load() >= want, nil }); err != nil {
		return u, err
	}
	if u, err = p.usage(); collected.Load() != want {
		err = fmt.Errorf("%d records arrived, want %d", collected.Load(), want)
	}
	return u, err
}

func feedAndCheck(p *process, dir folder, l link, j job, address string) (u usage, err error) {
	err = p.await("its port", 2*time.Millisecond, func() (bool, error) {
		conn, refused := net.Dial("tcp", address)
		return refused == nil && conn.Close() == nil, nil
	})
	if err != nil {
		return u, err
	}
	if err := l.feed(address, j.input); err != nil {
		return u, p.explain(err)
	}
	if u, err = p.awaitLastWrite(dir, j); err != nil {
		return u, err
	}
	return u, j.check(dir)
}

const syslogHeader = "<134>1 2026-03-02T08:00:00.123Z edge-07 nifi 4121 - - "

func addHeaders(dst, src string) error {
	return appendTo(dst, func(w io.Writer) error {
		out := bufio.NewWriterSize(w, 1<<20)
		err := eachLine(src, func(line []byte) error {
			_, err := fmt.Fprintf(out, "%s%s", syslogHeader, line)
			return err
		})
		return errors.Join(err, out.Flush())
	})
}

func feedTCP(address, input string) error {
	file, err := os.Open(input)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	_, err = io.Copy(conn, file)
	return errors.Join(err, conn.Close())
}

// feedHTTP posts 500 JSON lines at a time, each request once the last is answered.
func feedHTTP(address, input string) error {
	var body []byte
	post := func() error {
		reply, err := http.Post("http://"+address+"/in", "application/json", bytes.NewReader(body))
		if err != nil {
			return err
		}
		if body = nil; reply.StatusCode/100 != 2 {
			err = errors.New(reply.Status)
		}
		return errors.Join(err, reply.Body.Close())
	}
	lines := 0
	err := eachLine(input, func(line []byte) error {
		if body, lines = append(body, line...), lines+1; lines%500 == 0 {
			return post()
		}
		return nil
	})
	if err != nil || len(body) == 0 {
		return err
	}
	return post()
}

func collector(collect func([]byte) (int, string), total *atomic.Int64) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
		if _, err := body.ReadFrom(r.Body); err != nil {
			return
		}
		records, reply := collect(body.Bytes())
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", fmt.Sprint(len(reply)))
		fmt.Fprint(w, reply)
		total.Add(int64(records))
	}
}

// collectBulk gives each document the shortest result that a server can.
func collectBulk(body []byte) (int, string) {
	documents := bytes.Count(body, newline) / 2
	items := strings.Repeat(`,{"create":{"status":201}}`, documents)
	return documents, `{"took":1,"errors":false,"items":[` + strings.TrimPrefix(items, ",") + `]}`
}

func collectHEC(body []byte) (int, string) {
	return bytes.Count(body, []byte(`"event":`)), `{"text":"Success","code":0}`
}
