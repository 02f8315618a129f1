package config

import (
	"errors"
	"math"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v4"

	"sluice/component"
	"sluice/internal/suggest"
	"sluice/record"
)

// scalar reads a single value into target.
func (d *document) scalar(node *yaml.Node, name string, target reflect.Value, choices []string) {
	if !d.checkScalar(node, name) {
		return
	}
	s, ok := d.expand(node, target.Type())
	if !ok {
		return
	}
	if target.Type() == reflect.TypeFor[component.Secret]() && s == "" {
		d.fail(node, "%s is empty", name)
	}
	if len(choices) > 0 {
		if !slices.Contains(choices, strings.ToLower(s)) {
			d.fail(node, "%s cannot be %q%s", name, s, suggest.Hint(s, choices))
		}
		s = strings.ToLower(s)
	}
	if err := parseInto(target, s); err != nil {
		d.fail(node, "%s must be %v, not %q", name, err, node.Value)
	}
}

// secretFile reads the option x_file into the secret x.
func (d *document) secretFile(e entry, secret Option, siblings []entry) {
	if slices.ContainsFunc(siblings, func(other entry) bool { return other.key.Value == secret.Name }) {
		d.fail(e.key, "give %q or %q, not both", secret.Name, e.key.Value)
	}
	var path string
	before := len(d.problems)
	if d.scalar(e.value, `"`+e.key.Value+`"`, reflect.ValueOf(&path).Elem(), nil); len(d.problems) > before {
		return
	}
	data, err := os.ReadFile(component.Env{Dir: d.dir}.Path(path))
	text := strings.TrimRight(strings.TrimPrefix(string(data), "\ufeff"), "\r\n")
	if secret.value.SetString(text); err != nil {
		d.fail(e.value, "cannot read %q: %v", e.key.Value, err)
	} else if text == "" {
		d.fail(e.value, "%s is empty", path)
	}
}

// parseInto returns, as its error, what s should have been.
func parseInto(target reflect.Value, s string) error {
	switch t := target.Addr().Interface().(type) {
	case *bool:
		if err := yaml.Load([]byte(s), t); err != nil {
			return errors.New("true or false")
		}
	case *int:
		n, err := strconv.Atoi(strings.ReplaceAll(s, "_", ""))
		if *t = n; err != nil || n < 0 {
			return errors.New("a whole number, 0 or more")
		}
	case *float64:
		f, err := strconv.ParseFloat(s, 64)
		if *t = f; err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return errors.New("a number")
		}
	case *component.Size:
		n, err := humanize.ParseBytes(s)
		if *t = component.Size(n); err != nil || n > math.MaxInt64 {
			return errors.New("a size such as 500KB or 1GiB")
		}
	case *time.Duration:
		span, err := parseDuration(strings.ReplaceAll(s, " ", ""))
		if *t = span; err != nil || span < 0 {
			return errors.New("a time with its unit, such as 500ms, 30s, 10m, 6h or 7d")
		}
	default:
		target.SetString(s)
	}
	return nil
}

func parseDuration(s string) (time.Duration, error) {
	days, ok := strings.CutSuffix(s, "d")
	if !ok {
		return time.ParseDuration(s)
	}
	hours, err := time.ParseDuration(days + "h")
	return min(hours, math.MaxInt64/24) * 24, err
}

// typed reads the value of a pair: a template, unless YAML says that it is
// something else and it prints back as written. So 007 and 1.10 stay text.
func (d *document) typed(node *yaml.Node, name string) record.Value {
	if !d.checkScalar(node, name) || isNull(node) {
		return record.Value{}
	}
	var v record.Value
	switch node.ShortTag() {
	case "!!bool":
		return record.Bool(strings.EqualFold(node.Value, "true"))
	case "!!int":
		n, _ := strconv.ParseInt(node.Value, 10, 64)
		v = record.Int(n)
	case "!!float":
		f, _ := strconv.ParseFloat(node.Value, 64)
		v = record.Float(f)
	}
	if !v.IsNull() && v.String() == node.Value {
		return v
	}
	s, _ := d.expand(node, reflect.TypeFor[component.Template]())
	return record.Text(s)
}

var (
	envReference = regexp.MustCompile(`(\$+)\{env:([A-Za-z_]\w*)\}`)
	opener       = regexp.MustCompile(`(\$+)(\{[^}]*\})`)
)

// expand replaces ${env:NAME}. The value is escaped as the option's type needs,
// so that it is literal text there. `$$` is a dollar, as in every template.
func (d *document) expand(node *yaml.Node, typ reflect.Type) (string, bool) {
	isPath := typ == reflect.TypeFor[component.PathTemplate]()
	isTemplate := isPath || typ == reflect.TypeFor[component.Template]()
	ok := true
	return envReference.ReplaceAllStringFunc(node.Value, func(reference string) string {
		parts := envReference.FindStringSubmatch(reference)
		dollars, name := len(parts[1]), parts[2]
		literal := strings.Repeat("$", dollars/2)
		if dollars%2 == 0 {
			literal += reference[dollars:]
		} else if value, set := os.LookupEnv(name); set {
			literal += value
		} else {
			d.fail(node, "the environment variable %s is not set", name)
			ok = false
		}
		if isPath {
			literal = strings.ReplaceAll(literal, "%", "%%")
		}
		if isTemplate {
			literal = opener.ReplaceAllString(literal, "$1$1$2")
		}
		return literal
	}), ok
}
