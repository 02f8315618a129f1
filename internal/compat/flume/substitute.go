package flume

import (
	"os"
	"os/user"
	"regexp"
	"slices"
	"strings"
)

// substitution replaces ${...} in values as Flume 1.10 and later do. What cannot be resolved stays as written.
type substitution struct {
	t    *translation
	keys map[string]*property // all of the file's
	used map[string]bool

	open     []string // the keys being resolved, each waiting for the next
	resolved int
}

var reference = regexp.MustCompile(`\$?\$\{([^{}]*)\}`)

// maxResolved keeps a few keys that repeat each other from standing for gigabytes.
const maxResolved = 10000

func (v *substitution) expand(value string, line int) string {
	return reference.ReplaceAllStringFunc(value, func(written string) string {
		if envReference.FindString(written[1:]) == written[1:] {
			return written // the native loader takes $${env:NAME} for that text too
		} else if strings.HasPrefix(written, "$$") {
			return written[1:]
		}
		name, fallback, hasFallback := strings.Cut(written[2:len(written)-1], ":-")
		if value, ok := v.resolve(name, line); ok {
			if hasFallback && v.t.Printing && envReference.MatchString(value) {
				v.t.warn(line, "%s has no fallback in a native config, so the variable must be set", value)
			}
			return value
		} else if hasFallback {
			return fallback
		}
		return written
	})
}

func (v *substitution) resolve(name string, line int) (string, bool) {
	switch kind, rest, _ := strings.Cut(name, ":"); kind {
	case "env":
		return v.environment(rest)
	case "sys":
		return v.t.property(rest)
	case "java", "date":
		if rest != "" {
			v.t.refuse(line, "${%s} is not supported; pass the value as ${env:NAME}, or use an escape such as %%Y in a path", name)
		}
	}
	if p := v.keys[name]; p != nil && !slices.Contains(v.open, name) {
		if v.resolved++; v.resolved == maxResolved {
			v.t.refuse(line, "keys refer to each other more than %d times", maxResolved)
		} else if v.resolved < maxResolved {
			v.used[name], v.open = true, append(v.open, name)
			defer func() { v.open = v.open[:len(v.open)-1] }()
			return v.expand(p.value, line), true
		}
	}
	if strings.HasSuffix(v.t.Properties["propertiesImplementation"], "EnvVarResolverProperties") {
		return v.environment(name)
	}
	return "", false
}

func (v *substitution) environment(name string) (string, bool) {
	if v.t.Printing {
		written := "${env:" + name + "}"
		return written, envReference.FindString(written) == written
	}
	return os.LookupEnv(name)
}

// property returns a system property: one from -D, or one of the two that paths are built on.
func (t *translation) property(name string) (string, bool) {
	if value, ok := t.Properties[name]; ok {
		return value, true
	}
	switch {
	case name != "user.home" && name != "user.dir":
		return "", false
	case t.Printing:
		return map[string]string{"user.home": "${env:HOME}", "user.dir": "${env:PWD}"}[name], true
	case name == "user.dir":
		dir, err := os.Getwd()
		return dir, err == nil
	}
	if home, err := os.UserHomeDir(); err == nil {
		return home, true
	}
	if account, err := user.Current(); err == nil { // a service may have no HOME
		return account.HomeDir, true
	}
	return "?", true // as in Java
}

func (t *translation) home() string {
	home, _ := t.property("user.home")
	return home
}
