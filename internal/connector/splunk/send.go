package splunk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"sluice/internal/httpclient"
	"sluice/internal/sender"
	"sluice/internal/vfs"
	"sluice/record"
)

const (
	maxReply = 1 << 20

	firstAckPause = 20 * time.Millisecond
	maxAckPause   = 2 * time.Second
)

// destination is one channel to a collector. A reply that has an ackId shows
// that the token has indexer acknowledgement, so there is nothing to configure.
type destination struct {
	*sink
	channel string
	body    []byte

	pending []uint64
	server  *url.URL // that gave those ids, and alone knows of them
	cookies []string // by which a load balancer finds it again
}

func (d *destination) Send(ctx context.Context, b sender.Batch) error {
	endpoint, shared, _ := strings.Cut(b.Dest, destSeparator)
	values := strings.Split(shared, destSeparator)
	fixed := values[index] == ""
	if fixed {
		values[index] = d.index
	}
	query, start := url.Values{}, []byte("{")
	for i, value := range values {
		if value != "" && endpoint == "raw" {
			query.Set(metadata[i], value)
		} else if value != "" {
			start = appendMember(start, metadata[i], record.Text(value))
		}
	}
	body := d.body[:0]
	for _, r := range b.Records {
		if endpoint != "raw" {
			body, r = append(body, start...), r[1:]
		}
		body = append(body, r...)
	}
	answer, err := d.post(ctx, endpoint, query, body)
	if answer.AckID != nil {
		d.pending = append(d.pending, *answer.AckID)
	}
	if d.body = body; err == nil {
		d.unacknowledging = answer.AckID == nil
		return nil
	}
	d.body = nil // after an early refusal, the transport may still be reading it
	if answer.Code == incorrectIndex {
		if err = fmt.Errorf("the token may not write to the index %q: %w", values[index], err); fixed {
			return err
		}
		return sender.Results(slices.Repeat([]error{sender.Refusal{Err: err}}, len(b.Records)))
	}
	return d.blame(err, answer, len(b.Records), endpoint)
}

// blame works out which of n records a failure is due to, if any.
func (d *destination) blame(err error, answer reply, n int, endpoint string) error {
	status := new(httpclient.StatusError)
	if !errors.As(err, &status) {
		return err
	}
	ofContent := slices.Contains([]code{noData, invalidFormat, eventRequired, eventBlank, badFields}, answer.Code)
	switch {
	case status.Status == http.StatusRequestEntityTooLarge:
		return sender.Refusal{Err: err}
	case status.Status != http.StatusBadRequest || !ofContent:
		return err
	case endpoint == "raw" || answer.Invalid == nil || *answer.Invalid < 0 || *answer.Invalid >= n:
		return sender.Refusal{Err: err}
	}
	results := sender.Results(slices.Repeat([]error{sender.ErrNotTried}, n))
	// Those before it are taken, but with no id they could never be confirmed. While it
	// is unknown whether the token needs that, a repeat is better than a loss.
	if d.unacknowledging || answer.AckID != nil {
		clear(results[:*answer.Invalid])
	}
	results[*answer.Invalid] = sender.Refusal{Err: err}
	return results
}

func (d *destination) request(body []byte) httpclient.Request {
	header := http.Header{channelHeader: {d.channel}, "Content-Type": {"application/json"}}
	if len(d.cookies) > 0 {
		header.Set("Cookie", strings.Join(d.cookies, "; "))
	}
	return httpclient.Request{Method: http.MethodPost, Header: header, Body: body}
}

// post returns the collector's answer, if there is one, even with an error.
func (d *destination) post(ctx context.Context, endpoint string, query url.Values, body []byte) (reply, error) {
	request := d.request(body)
	request.Path, request.Query, request.Gzip = collectorPath+"/"+endpoint, query, d.options.Compression == "gzip"
	if endpoint == "raw" {
		request.Header.Set("Content-Type", "text/plain; charset=utf-8")
	}
	answer := reply{Code: -1}
	response, err := d.client.Open(ctx, request)
	if status := new(httpclient.StatusError); errors.As(err, &status) {
		_ = json.Unmarshal(status.Body, &answer) // a proxy's refusal has no code
	}
	if err != nil {
		return answer, err
	}
	defer vfs.Release(response.Body)
	// A login page says 200 too.
	text, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil || json.Unmarshal(text, &answer) != nil || answer.Code < 0 {
		return answer, errors.Join(fmt.Errorf("%s does not answer as an HTTP Event Collector does; its port is usually 8088", response.Request.URL.Host), err)
	}
	d.server = response.Request.URL.ResolveReference(&url.URL{Path: "ack"})
	if cookies := response.Cookies(); len(cookies) > 0 {
		d.cookies = d.cookies[:0]
		for _, c := range cookies {
			d.cookies = append(d.cookies, c.Name+"="+c.Value)
		}
	}
	return answer, nil
}

// Confirm implements sender.Confirmer.
func (d *destination) Confirm(ctx context.Context) error {
	deadline := time.Now().Add(d.options.AckTimeout)
	for pause := firstAckPause; len(d.pending) > 0; pause = min(2*pause, maxAckPause) {
		if err := d.ask(ctx); err != nil || len(d.pending) == 0 {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%d requests were accepted but not acknowledged as indexed within ack_timeout (%s), and will be sent again", len(d.pending), d.options.AckTimeout)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
	return nil
}

// ask forgets the pending ids that are indexed. Splunk says so of each only once.
func (d *destination) ask(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, d.options.Timeout)
	defer cancel()
	query, _ := json.Marshal(ackQuery{d.pending}) // numbers cannot fail
	request := d.request(query)
	if request.URL = d.server; d.server == nil {
		request.Path = collectorPath + "/ack"
	}
	var known ackReply
	text, err := d.client.Do(ctx, request, nil)
	if err == nil {
		err = json.Unmarshal(text, &known)
	}
	if err != nil {
		return fmt.Errorf("cannot ask what is indexed: %w", err)
	}
	d.pending = slices.DeleteFunc(d.pending, func(id uint64) bool { return known.Acks[id] })
	return nil
}

func (d *destination) Close() { d.client.Close() }
