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
		return b.read(b.reply, index == "")
	}
	b.body = nil // after an early answer, the transport may still be reading it
	// A bad document has an item of its own, so a 400 for the whole request is no record's fault.
	if status := new(httpclient.StatusError); errors.As(err, &status) && status.Status == http.StatusRequestEntityTooLarge {
		return sender.Refusal{Err: err}
	}
	return err
}

// read returns nil or sender.Results, or else an error if the reply cannot be trusted.
func (b *bulk) read(reply []byte, manyIndices bool) error {
	if bytes.Contains(reply[:min(len(reply), 64)], []byte(`"errors":false`)) && bytes.HasSuffix(reply, []byte("}]}")) {
		return nil
	}
	b.arena.Reset()
	v, _, err := b.parser.Parse(string(reply), &b.arena)
	if err != nil {
		return fmt.Errorf("cannot read the reply: %w", err)
	}
	failed := v.Member("errors")
	if failed.Kind() != record.KindBool {
		return errors.New("the reply is not that of a bulk request; is the url right?")
	} else if !failed.Bool() {
		return nil
	}
	items := v.Member("items").List()
	results := make(sender.Results, len(items))
	for i, item := range items {
		results[i] = judge(item.Member("create"))
	}
	// While no index accepts, the fault may be in the credentials or the cluster.
	if manyIndices && slices.Contains(results, nil) {
		for i, item := range items {
			if results[i] != nil && indexIsShut(item.Member("create")) {
				results[i] = sender.Refusal{Err: results[i]}
			}
		}
	}
	return results
}

// clusterFaults come with status 400, though any other document would meet them too.
var clusterFaults = []string{
	"cluster_block_exception", "index_closed_exception", "shards open", "no write index is defined", "pipeline with id",
}

// judge says who is to blame for one item, if it failed.
func judge(item record.Value) error {
	status, cause := item.Member("status").Int(), item.Member("error")
	kind := cause.Member("type").Text()
	if status/100 == 2 || status == http.StatusConflict && kind == "version_conflict_engine_exception" {
		return nil // a conflict is this very record, from an earlier try
	}
	text := kind + ": " + cause.Member("reason").Text()
	// The reason for a bad value quotes that, and a record's text must not steer its own fate.
	unparsable := strings.HasSuffix(kind, "parsing_exception")
	inCluster := !unparsable && slices.ContainsFunc(clusterFaults, func(fault string) bool { return strings.Contains(text, fault) })
	inProcessor := kind == "fail_processor_exception" || !cause.Member("header").Member("processor_type").IsNull()
	if deeper := cause.Member("caused_by").Member("reason").Text(); deeper != "" {
		text += ": " + deeper
	}
	err := fmt.Errorf("the server answered %d: %.500s", status, text)
	if status == http.StatusBadRequest && !inCluster || status == http.StatusInternalServerError && inProcessor {
		return sender.Refusal{Err: err}
	}
	return err
}

// indexIsShut reports whether an item failed because its index is forbidden, missing, closed or read-only.
func indexIsShut(item record.Value) bool {
	status, cause := item.Member("status").Int(), item.Member("error")
	// Older servers answer 403 for a full disk, which is block 12 and lifts by itself.
	if strings.Contains(cause.Member("reason").Text(), "/12/") {
		return false
	}
	return status == http.StatusForbidden || status == http.StatusNotFound || cause.Member("type").Text() == "index_closed_exception"
}
