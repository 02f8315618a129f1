package intaketest

import (
	"regexp"
	"strings"
	"testing"

	"sluice/component"
	"sluice/record"
)

var listening = regexp.MustCompile(`msg=listening address=(\S+)`)

// Listen starts a source that was told to listen on port 0, and returns the address that it got.
func (in *Intake) Listen(t testing.TB, options component.SourceOptions) (address string, stop func() error) {
	t.Helper()
	source, err := options.Build(component.Env{})
	if err != nil {
		t.Fatal(err)
	}
	before := len(in.Logged())
	stop = in.Start(t, source)
	in.Await(t, "the source to listen", func() bool { return listening.MatchString(in.Logged()[before:]) })
	return listening.FindStringSubmatch(in.Logged()[before:])[1], stop
}

// Details returns what came with each event, its batch's attributes included.
func (in *Intake) Details() []record.Detail {
	in.mu.Lock()
	defer in.mu.Unlock()
	return append([]record.Detail(nil), in.details...)
}

func detailOf(b *record.Batch, event int) record.Detail {
	d := b.Detail(event)
	attributes := d.Attributes
	if attributes == nil {
		attributes = b.Attributes
	}
	d.Attributes = nil
	for _, a := range attributes {
		d.Attributes = append(d.Attributes, record.Attribute{Name: strings.Clone(a.Name), Value: strings.Clone(a.Value)})
	}
	return d
}
