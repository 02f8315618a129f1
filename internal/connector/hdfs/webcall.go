package hdfs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/httpclient"
	"sluice/internal/secure"
)

// This file takes a WebHDFS call to the active namenode, and on to a datanode.

const (
	webRoot = "/webhdfs/v1"

	// A namenode's tokens last a day unless they are renewed. Asking for a new one needs no renewer.
	tokenAge = time.Hour
)

// web speaks WebHDFS.
type web struct {
	*cluster
	ctx       context.Context
	protocol  string // http or https
	namenode  *httpclient.Client
	datanode  *httpclient.Client // has no credentials: a datanode goes by the token in the redirect
	kerberos  bool
	active    int // in namenodes
	token     string
	tokenTime time.Time
}

func (c *cluster) useWeb(env component.Env, o Connection) error {
	w := web{cluster: c, protocol: "http", kerberos: o.Kerberos.On()}
	if c.scheme == schemeHTTPS {
		w.protocol = "https"
	}
	options := httpclient.Options{URL: []string{w.protocol + "://" + c.namenodes[0]}, TLS: o.TLS, Timeouts: o.Timeouts}
	var err error
	if w.datanode, err = options.Build(env); err == nil {
		options.Kerberos = o.Kerberos
		w.namenode, err = options.Build(env)
	}
	c.connect = func(ctx context.Context) (client, error) {
		session := w
		session.ctx = ctx
		return &session, nil
	}
	return err
}

func (w *web) close() {
	w.namenode.Close()
	w.datanode.Close()
}

// call is one operation on one path.
type call struct {
	method, op, path string
	query            url.Values
}

func (c call) failed(err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: strings.ToLower(c.op), Path: c.path, Err: err}
}

// ask decodes the active namenode's reply into result.
func (w *web) ask(c call, result any) error {
	reply, err := w.toNamenode(c)
	if err == nil && json.Unmarshal(reply, result) != nil {
		err = fmt.Errorf("the reply is not that of WebHDFS: %.100q", reply)
	}
	return c.failed(w.describe(err))
}

// toNamenode tries each namenode in turn. No call that one of them answers itself does harm when repeated.
func (w *web) toNamenode(c call) ([]byte, error) {
	query := url.Values{"op": {c.op}}
	if maps.Copy(query, c.query); !w.kerberos {
		query.Set("user.name", w.user)
	}
	// Hadoop's servers give ; and + meanings that they do not have in a path.
	escaped := strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(webRoot + c.path))
	var failures []error
	for range w.namenodes {
		to := &url.URL{Scheme: w.protocol, Host: w.namenodes[w.active], Path: webRoot + c.path, RawPath: escaped, RawQuery: strings.ReplaceAll(query.Encode(), "+", "%20")}
		ctx, cancel := context.WithTimeout(w.ctx, w.timeout)
		reply, err := w.namenode.Do(ctx, httpclient.Request{Method: c.method, URL: to}, nil)
		cancel()
		answer := new(httpclient.StatusError)
		if err == nil || errors.As(err, &answer) && answer.Status < 500 && !strings.Contains(string(answer.Body), "StandbyException") {
			return reply, err
		}
		failures, w.active = append(failures, w.describe(err)), (w.active+1)%len(w.namenodes)
	}
	return nil, errors.Join(failures...)
}

// describe turns a reply that holds an exception into that exception.
func (w *web) describe(err error) error {
	answer := new(httpclient.StatusError)
	if !errors.As(err, &answer) {
		return err
	}
	answer.Body = []byte(secure.Redact(string(answer.Body), w.token))
	var body struct {
		RemoteException struct{ Exception, Message string }
	}
	if json.Unmarshal(answer.Body, &body) != nil || body.RemoteException.Exception == "" {
		return err
	}
	return newRemoteError(body.RemoteException.Exception, body.RemoteException.Message)
}

// redirect asks which datanode is to serve a call.
func (w *web) redirect(c call) (*url.URL, error) {
	// Given no token, the namenode would make and keep one for each redirect.
	if w.kerberos && time.Since(w.tokenTime) > tokenAge {
		var reply struct{ Token struct{ URLString string } }
		if err := w.ask(call{http.MethodGet, "GETDELEGATIONTOKEN", "/", nil}, &reply); err != nil {
			return nil, err
		}
		w.token, w.tokenTime = reply.Token.URLString, time.Now()
	}
	if w.token != "" {
		c.query.Set("delegation", w.token)
	}
	_, err := w.toNamenode(c)
	answer := new(httpclient.StatusError)
	if err == nil {
		return nil, c.failed(errors.New("the namenode names no datanode"))
	} else if !errors.As(err, &answer) || answer.Status != http.StatusTemporaryRedirect {
		return nil, c.failed(w.describe(err))
	}
	// The address holds the token, so no message may quote it.
	switch to, err := url.Parse(answer.Header.Get("Location")); {
	case err != nil || to.Host == "" || to.User != nil || !strings.HasPrefix(to.Path, webRoot+"/"):
		return nil, c.failed(errors.New("the namenode redirects to something that is not a datanode"))
	case to.Scheme != w.protocol && to.Scheme != "https":
		return nil, c.failed(fmt.Errorf("the namenode redirects to %s, in the clear; set dfs.http.policy to HTTPS_ONLY on the cluster", to.Host))
	default:
		return to, nil
	}
}

// upload sends data through a datanode, which closes the file before it answers.
func (w *web) upload(c call, data []byte) error {
	to, err := w.redirect(c)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(w.ctx, w.timeout)
	defer cancel()
	_, err = w.datanode.Do(ctx, httpclient.Request{Method: c.method, URL: to, Header: http.Header{"Content-Type": {"application/octet-stream"}}, Body: data}, nil)
	return c.failed(w.describe(err))
}
