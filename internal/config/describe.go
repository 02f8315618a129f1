package config

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"sluice/component"
)

// Inner returns the options of an option that is itself a map of them.
func (o Option) Inner() []Option {
	if o.value.Kind() != reflect.Struct {
		return nil
	}
	return Options(o.value.Addr().Interface())
}

// Kind says in a word or two what the option takes.
func (o Option) Kind() string {
	if len(o.Choices) > 0 {
		return strings.Join(o.Choices, ", ")
	}
	switch o.value.Interface().(type) {
	case bool:
		return "true, false"
	case int, float64:
		return "number"
	case time.Duration:
		return "duration"
	case component.Size:
		return "size"
	case component.Template, component.PathTemplate:
		return "template"
	case component.Secret:
		return "secret, or `" + o.Name + "_file`"
	case component.Document:
		return "document"
	case component.Steps:
		return "steps"
	case component.Sinks:
		return "sinks"
	case []string:
		return "one or a list"
	case string:
		return "text"
	default:
		return "map"
	}
}

// Default returns the option's present value as a user would write it, or "" if that is nothing.
func (o Option) Default() string {
	if o.value.IsZero() || o.Inner() != nil {
		return ""
	}
	switch v := o.value.Interface().(type) {
	case component.Size:
		return strings.NewReplacer(" ", "", ".0", "").Replace(humanize.IBytes(uint64(v)))
	case time.Duration:
		return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(v.String())
	case []string:
		return strings.Join(v, ", ")
	default:
		return fmt.Sprint(v)
	}
}
