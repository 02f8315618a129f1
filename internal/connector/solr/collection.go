// Package solr is the source and the sink for a Solr collection.
package solr

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"

	"sluice/component"
	"sluice/internal/httpclient"
)

// versionField is where Solr stamps each document as it indexes it.
const versionField = "_version_"

// Collection is the options that the source and the sink share.
type Collection struct {
	httpclient.Options
	UniqueKey string `option:"unique_key" help:"The collection's unique key. By default the schema is asked, which needs permission to read it."`
}

type collection struct {
	http      *httpclient.Client
	uniqueKey string // if the user gave it
}

func (o Collection) build(env component.Env) (collection, error) {
	client, err := o.Build(env)
	errs := []error{err, component.InOption(checkField(o.UniqueKey), "unique_key")}
	for i, text := range o.URL {
		if u, err := url.Parse(text); err == nil && (notCollection.MatchString(u.Path) || u.Fragment != "") {
			errs = append(errs, component.InOption(errors.New("give the collection's URL, such as https://host:8983/solr/ranger_audits"), "url", i))
		}
	}
	return collection{client, o.UniqueKey}, errors.Join(errs...)
}

var (
	notCollection = regexp.MustCompile(`^(/solr)?/?$|^/solr/.+/(select|update)/?$`)
	plainField    = regexp.MustCompile(`^([A-Za-z_@[:^ascii:]][\w.@[:^ascii:]-]*)?$`)
)

// checkField refuses a name that Solr would read as syntax in a sort or a query.
func checkField(name string) error {
	if !plainField.MatchString(name) {
		return fmt.Errorf("%q is not the name of a field", name)
	}
	return nil
}

// key returns the name of the unique key.
func (c collection) key(ctx context.Context) (string, error) {
	if c.uniqueKey != "" {
		return c.uniqueKey, nil
	}
	reply, err := c.call(ctx, httpclient.Request{Method: http.MethodGet, Path: "schema/uniquekey", Query: url.Values{"wt": {"json"}}}, nil)
	if statusOf(err) == http.StatusForbidden {
		return "", fmt.Errorf("cannot read the schema, which is not needed if unique_key is set: %w", err)
	} else if err != nil {
		return "", err
	}
	var schema struct{ UniqueKey string }
	if json.Unmarshal(reply, &schema) != nil {
		return "", errNotSolr
	} else if schema.UniqueKey == "" {
		return "", errors.New("the collection's schema has no unique key, without which repeats cannot be told")
	}
	return schema.UniqueKey, nil
}

var errNotSolr = errors.New("the server answers, but not as a Solr collection does")

// call appends the reply to dst. Of an error's body it keeps only Solr's message.
func (c collection) call(ctx context.Context, r httpclient.Request, dst []byte) ([]byte, error) {
	reply, err := c.http.Do(ctx, r, dst)
	if status := new(httpclient.StatusError); errors.As(err, &status) {
		var body struct{ Error struct{ Msg string } }
		if json.Unmarshal(status.Body, &body) == nil && body.Error.Msg != "" {
			status.Body = []byte(body.Error.Msg)
		} else if status.Status == http.StatusNotFound {
			status.Body = []byte("there is no such collection, or it is not loaded yet")
		}
	}
	return reply, err
}

// statusOf returns the HTTP status that err reports, or 0.
func statusOf(err error) int {
	if status := new(httpclient.StatusError); errors.As(err, &status) {
		return status.Status
	}
	return 0
}
