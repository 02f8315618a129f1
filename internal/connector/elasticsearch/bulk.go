package elasticsearch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"sluice/internal/httpclient"
	"sluice/internal/jsontext"
	"sluice/internal/sender"
	"sluice/record"
)

// replyParts is all that is read of a reply. The whole is ten times as long.
const replyParts = "errors,items.*.status,items.*.error.type,items.*.error.reason,items.*.error.caused_by.reason,items.*.error.header"

// bulk is the sender.Destination.
type bulk struct {
	*sink
	body, reply []byte
	parser      jsontext.Parser
	arena       record.Arena
}

func (b *bulk) Close() { b.http.Close() }

func (b *bulk) Send(ctx context.Context, batch sender.Batch) (err error) {
	b.body = b.body[:0]
	for _, r := range batch.Records {
		b.body = append(b.body, r...)
	}
	request := httpclient.Request{
		Method: http.MethodPost, Path: "_bulk", Query: url.Values{"filter_path": {replyParts}},
		Header: http.Header{"Content-Type": {"application/x-ndjson"}}, Body: b.body, Gzip: b.Compression == "gzip",
	}
	index := batch.Dest
	if index != "" && b.index.Literal() {
		index = b.index.Sample(time.Time{}) // a backlog follows a name that the user has corrected
	}
	if index != "" {
		request.Path = url.PathEscape(index) + "/_bulk"
	}
	if b.Pipeline != "" {
		request.Query.Set("pipeline", b.Pipeline)
	}
	if b.reply, err = b.http.Do(ctx, request, b.reply[:0]); err == nil {
		return b.read(b.reply)
	}
	b.body = nil // after an early answer, the transport may still be reading it
	// A bad document has an item of its own, so a 400 for the whole request is no record's fault.
	if status := new(httpclient.StatusError); errors.As(err, &status) && status.Status == http.StatusRequestEntityTooLarge {
		return sender.Refusal{Err: err}
	}
	return err
}

// read returns nil or sender.Results, or else an error if the reply cannot be trusted.
func (b *bulk) read(reply []byte) error {
	if bytes.Contains(reply[:min(len(reply), 64)], []byte(`"errors":false`)) && bytes.HasSuffix(reply, []byte("}]}")) {
		return nil
	}
	b.arena.Reset()
	v, _, err := b.parser.Parse(string(reply), &b.arena)
	if err != nil {
		return fmt.Errorf("cannot read the reply: %w", err)
	}
	failed := member(v, "errors")
	if failed.Kind() != record.KindBool {
		return errors.New("the reply is not that of a bulk request; is the url right?")
	} else if !failed.Bool() {
		return nil
	}
	items := member(v, "items").List()
	results := make(sender.Results, len(items))
	for i, item := range items {
		results[i] = judge(member(item, "create"))
	}
	return results
}

func member(object record.Value, name string) record.Value {
	if i := record.IndexExact(object.Map(), name); i >= 0 {
		return object.Map()[i].Value
	}
	return record.Value{}
}

// clusterFaults come with status 400, though any other document would meet them too.
var clusterFaults = []string{
	"cluster_block_exception", "index_closed_exception", "shards open", "no write index is defined", "pipeline with id",
}

// judge says who is to blame for one item, if it failed.
func judge(item record.Value) error {
	status, cause := member(item, "status").Int(), member(item, "error")
	kind := member(cause, "type").Text()
	if status/100 == 2 || status == http.StatusConflict && kind == "version_conflict_engine_exception" {
		return nil // a conflict is this very record, from an earlier try
	}
	text := kind + ": " + member(cause, "reason").Text()
	// The reason for a bad value quotes that, and a record's text must not steer its own fate.
	unparsable := strings.HasSuffix(kind, "parsing_exception")
	inCluster := !unparsable && slices.ContainsFunc(clusterFaults, func(fault string) bool { return strings.Contains(text, fault) })
	inProcessor := kind == "fail_processor_exception" || !member(member(cause, "header"), "processor_type").IsNull()
	if deeper := member(member(cause, "caused_by"), "reason").Text(); deeper != "" {
		text += ": " + deeper
	}
	err := fmt.Errorf("the server answered %d: %.500s", status, text)
	if status == http.StatusBadRequest && !inCluster || status == http.StatusInternalServerError && inProcessor {
		return sender.Refusal{Err: err}
	}
	return err
}
