// Package s3 reads and writes objects in Amazon S3 and the stores that speak its protocol.
package s3

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"sluice/component"
	"sluice/internal/httpclient"
	"sluice/internal/secure"
	"sluice/internal/sender"
)

// Connection is the options that the source and the sink share.
type Connection struct {
	Endpoint     string           `option:"endpoint" help:"The store's URL. By default AWS_ENDPOINT_URL_S3 or AWS_ENDPOINT_URL, or else Amazon's."`
	Region       string           `option:"region" help:"The bucket's region. By default the store is asked."`
	AccessKey    component.Secret `option:"access_key" help:"The key's id. By default the AWS environment variables and shared files give the key."`
	SecretKey    component.Secret `option:"secret_key" help:"The key's secret."`
	SessionToken component.Secret `option:"session_token" help:"The token of a temporary key."`
	InstanceRole bool             `option:"instance_role" help:"Get keys from the cloud, for the role of this instance, container or pod."`
	TLS          secure.TLS       `option:"tls" help:"Settings for https."`
	sender.Timeouts
}

func defaultConnection() Connection { return Connection{Timeouts: sender.DefaultTimeouts()} }

const (
	scheme          = "s3://"
	defaultEndpoint = "https://s3.amazonaws.com"
)

// service is a checked Connection.
type service struct {
	Connection
	url *url.URL
	tls *tls.Config
}

func (o Connection) build(env component.Env) (*service, error) {
	s := &service{Connection: o}
	var urlErr, tlsErr, keyErr error
	s.url, urlErr = o.parseEndpoint()
	s.tls, tlsErr = o.TLS.Config(env)
	switch {
	case (o.AccessKey == "") != (o.SecretKey == ""):
		keyErr = errors.New("access_key and secret_key go together")
	case o.SessionToken != "" && o.AccessKey == "":
		keyErr = component.InOption(errors.New("session_token needs access_key and secret_key"), "session_token")
	case o.InstanceRole && o.AccessKey != "":
		keyErr = component.InOption(errors.New("give either instance_role or a key"), "instance_role")
	}
	return s, errors.Join(component.InOption(urlErr, "endpoint"), tlsErr, keyErr, o.CheckTimeout())
}

func (o Connection) parseEndpoint() (*url.URL, error) {
	u, err := httpclient.ParseURL(cmp.Or(o.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), defaultEndpoint), o.TLS)
	if err == nil && (len(u.Path) > 1 || u.RawQuery != "") {
		return nil, errors.New("an endpoint looks like https://host:port, with no bucket in it")
	}
	return u, err
}

// splitPath parts s3://bucket/key.
func splitPath(text string) (bucket, key string, err error) {
	rest, ok := strings.CutPrefix(text, scheme)
	bucket, key, _ = strings.Cut(rest, "/")
	if !ok || s3utils.CheckValidBucketName(bucket) != nil || strings.Contains(bucket, ":") {
		return "", "", errors.New("a path looks like s3://bucket/prefix/, with a fixed bucket; the store's address goes in `endpoint`")
	}
	for name := range strings.Lines(strings.ReplaceAll(key, "/", "\n")) {
		if name == "\n" || name == ".\n" || name == "..\n" {
			return "", "", errors.New("a path cannot hold //, /./ or /../")
		}
	}
	return bucket, key, nil
}

// keys looks for credentials anew, so a renewed file is read after the old key fails.
// The library's own chain would hide why it found none, and go on unsigned.
func (s *service) keys() (*credentials.Credentials, error) {
	if s.AccessKey != "" {
		return credentials.NewStaticV4(string(s.AccessKey), string(s.SecretKey), string(s.SessionToken)), nil
	} else if s.InstanceRole {
		return credentials.New(&credentials.IAM{Client: &http.Client{Timeout: s.Timeout}}), nil
	}
	for _, keys := range []*credentials.Credentials{credentials.NewEnvAWS(), credentials.NewFileAWSCredentials("", "")} {
		switch key, err := keys.GetWithContext(nil); {
		case err == nil && key.AccessKeyID != "" && key.SecretAccessKey != "":
			return keys, nil
		case err == nil || errors.Is(err, fs.ErrNotExist):
		case errors.As(err, new(*fs.PathError)):
			return nil, err
		default:
			// After a colon the parser quotes a line, which may be the secret's.
			reason, _, _ := strings.Cut(err.Error(), ":")
			return nil, fmt.Errorf("the shared AWS files give no credentials: %s", reason)
		}
	}
	return nil, errors.New("no credentials: set access_key and secret_key, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
		"or a profile in ~/.aws/credentials, or `instance_role: true`")
}
