package morphline

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"sluice/record"
)

var uriComponents = []string{"scheme", "authority", "host", "port", "path", "query", "fragment", "schemeSpecificPart", "userInfo"}

// A uri holds the components, in that order, as java.net.URI gives them. One that is missing is null.
type uri struct {
	components [9]record.Value
	rawQuery   string
}

// parseURI cuts text up itself, because net/url neither tells a missing
// component from an empty one nor refuses what Java does.
func parseURI(text string) (u uri, ok bool) {
	if _, err := url.PathUnescape(text); err != nil || strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || strings.ContainsRune(`"<>\^|{}`+"`", c) }) {
		return u, false
	}
	set := func(name, raw string) {
		decoded, _ := url.PathUnescape(raw) // it is a part of what was checked
		u.components[slices.Index(uriComponents, name)] = record.Text(decoded)
	}
	u.components[3] = record.Int(-1)
	rest, fragment, found := strings.Cut(text, "#")
	if found {
		set("fragment", fragment)
	}
	opaque := false
	if i := strings.IndexAny(rest, ":/?"); i >= 0 && rest[i] == ':' {
		if i == 0 || i == len(rest)-1 {
			return u, false
		}
		set("scheme", rest[:i])
		rest, opaque = rest[i+1:], rest[i+1] != '/'
	}
	if set("schemeSpecificPart", rest); opaque {
		return u, true
	}
	if rest, u.rawQuery, found = strings.Cut(rest, "?"); found {
		set("query", u.rawQuery)
	}
	if after, found := strings.CutPrefix(rest, "//"); found {
		host, _, _ := strings.Cut(after, "/")
		if rest = after[len(host):]; host != "" {
			set("authority", host)
			if user, server, found := strings.Cut(host, "@"); found {
				set("userInfo", user)
				host = server
			}
			if i := strings.LastIndexAny(host, ":]"); i >= 0 && host[i] == ':' {
				if port, err := strconv.Atoi(host[i+1:]); err == nil {
					u.components[3] = record.Int(int64(port))
				}
				host = host[:i]
			}
			set("host", host)
		}
	}
	set("path", rest)
	return u, !strings.Contains(fragment, "#")
}

func eachURI(p *params, next command, use func(x *run, r *row, u uri) error) command {
	var invalid error
	if p.flag("failOnInvalidURI", false) {
		invalid = p.failure("a value of %s is not a URI", p.text("inputField", ""))
	}
	return eachValue(p, next, func(x *run, r *row, text string) error {
		if u, ok := parseURI(text); ok {
			return use(x, r, u)
		}
		return invalid
	})
}

func extractURIComponents(p *params, next command) command {
	prefix := p.text("outputFieldPrefix", "")
	return eachURI(p, next, func(x *run, r *row, u uri) error {
		for i, v := range u.components {
			if !v.IsNull() {
				r.add(x.join(prefix, uriComponents[i]), v)
			}
		}
		return nil
	})
}

func extractURIComponent(p *params, next command) command {
	field, i := p.required("outputField"), slices.Index(uriComponents, p.choice(p.need("component"), uriComponents...))
	return eachURI(p, next, func(_ *run, r *row, u uri) error {
		if v := u.components[i]; !v.IsNull() {
			r.add(field, v)
		}
		return nil
	})
}

func extractURIQueryParameters(p *params, next command) command {
	name, field := p.required("parameter"), p.required("outputField")
	most, charset := p.count("maxParameters", 1<<31), p.charset()
	return eachURI(p, next, func(_ *run, r *row, u uri) error {
		left := most
		for pair := range strings.SplitSeq(u.rawQuery, "&") {
			key, value, found := strings.Cut(pair, "=")
			if key, _ = url.QueryUnescape(key); !found || key != name || left <= 0 {
				continue
			}
			value, err := url.QueryUnescape(value)
			if err == nil && charset != nil {
				value, err = charset.NewDecoder().String(value)
			}
			if err != nil {
				return err
			}
			r.addText(field, value)
			left--
		}
		return nil
	})
}
