package socket

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/expr"
	"sluice/internal/expr/lang"
	"sluice/internal/secure"
	"sluice/internal/suggest"
	"sluice/internal/syslog"
	"sluice/internal/timefmt"
	"sluice/record"
)

// SyslogSinkType is the syslog sink.
var SyslogSinkType = component.Type[component.SinkOptions]{
	Name:    "syslog",
	Summary: "Send syslog messages by TCP, TLS or UDP.",
	Options: func() component.SinkOptions {
		return &SyslogSink{Remote: defaultRemote(), Protocol: "tcp", Relay: true, Timezone: "UTC"}
	},
}

// SyslogSink is the options of the syslog sink.
type SyslogSink struct {
	Remote
	Protocol string             `option:"protocol" choices:"tcp,udp" help:"How the messages travel."`
	TLS      secure.TLS         `option:"tls" help:"Connect with TLS."`
	Framing  string             `option:"framing" choices:"newline,octet_counted" help:"Over TCP. By default newline, or with tls octet_counted."`
	Relay    bool               `option:"relay" help:"Send a record that arrived as a syslog message, and that no step has changed, as it is. Setting any part of the header turns this off."`
	RFC      string             `option:"rfc" choices:"5424,3164" help:"The form of the header. By default 5424, and a relayed message keeps its own."`
	Timezone string             `option:"timezone" help:"The zone of the time in that header."`
	Facility component.Template `option:"facility" help:"A name or number. By default what the syslog step found, or user."`
	Severity component.Template `option:"severity" help:"A name or number. By default what the syslog step found, or info."`
	Hostname component.Template `option:"hostname" help:"By default what the syslog step found, or _host."`
	App      component.Template `option:"appname" help:"By default what the syslog step found, or the flow's name."`
}

// Build implements component.SinkOptions.
func (o *SyslogSink) Build(env component.Env) (component.Sink, error) {
	frame, misfit := syslog.AppendLine, error(nil)
	switch {
	case o.Protocol == "udp" && o.TLS.On():
		misfit = component.InOption(errNoDTLS, "protocol")
	case o.Protocol == "udp" && o.Framing != "":
		misfit = component.InOption(errors.New("framing is for TCP; a datagram is one message"), "framing")
	case o.Framing == "octet_counted" || o.Framing == "" && o.TLS.On():
		frame = syslog.AppendCounted
	}
	s, err := o.build(env, o.Protocol, o.TLS, frame)
	zone, zoneErr := timefmt.Zone(o.Timezone)
	options := *o
	options.Relay = o.Relay && o.RFC == "" && o.Facility+o.Severity+o.Hostname+o.App == ""
	return &syslogSink{s, options, zone}, errors.Join(err, misfit, component.InOption(zoneErr, "timezone"))
}

type syslogSink struct {
	*sink
	options SyslogSink
	zone    *time.Location
}

// The parts of a header that the user can set, as their options and fields are named.
const (
	facility = iota
	severity
	hostname
	app
)

var partNames = [...]string{syslog.FieldFacility, syslog.FieldSeverity, syslog.FieldHostname, syslog.FieldApp}

// formatter makes messages of one flow's records.
type formatter struct {
	*syslogSink
	flow   string
	parsed bool // the syslog step has made the fields, so they may go into the header
	parts  [len(partNames)]*expr.Expr
	format codec.LineFormat
}

func (s *syslogSink) Encoder(scope *component.Scope) (component.Encoder, error) {
	o, shape := s.options, scope.Shape
	f := &formatter{syslogSink: s, flow: scope.Flow}
	f.parsed = shape.Index(syslog.FieldPriority) >= 0 && shape.Index(syslog.FieldApp) >= 0 && shape.Index(syslog.FieldFacility) >= 0
	beyondHeader := func(name string) bool { return !slices.Contains(syslog.FieldNames, name) }
	if o.Format == "" && f.parsed && !shape.Open && shape.Index(record.Message) >= 0 && !slices.ContainsFunc(shape.Fields, beyondHeader) {
		o.Format = "text"
	}
	format, err := o.For(scope)
	f.format = format
	errs := []error{err}
	for part, template := range []component.Template{o.Facility, o.Severity, o.Hostname, o.App} {
		if template == "" {
			continue
		}
		if f.parts[part], err = lang.Template(template, scope); err == nil {
			err = checkConstant(part, f.parts[part])
		}
		errs = append(errs, component.InOption(err, partNames[part]))
	}
	return encoder(f.append), errors.Join(errs...)
}

func checkConstant(part int, e *expr.Expr) error {
	v, constant := e.Constant()
	switch name := v.String(); {
	case constant && part == facility && syslog.Facility(name) < 0:
		return fmt.Errorf("there is no facility %q%s", name, suggest.Hint(name, syslog.Facilities))
	case constant && part == severity && syslog.Severity(name) < 0:
		return fmt.Errorf("there is no severity %q%s", name, suggest.Hint(name, syslog.Severities))
	}
	return nil
}

func (f *formatter) append(dst []byte, r *record.Record, arena *record.Arena) ([]byte, error) {
	priority, _ := syslog.CutPriority(r.Raw)
	relayable := f.options.Relay && priority >= 0
	if relayable && f.parsed && f.options.Format == "" && onlyParsed(r) {
		return append(dst, r.Raw...), nil
	}
	text, err := f.format.Text(r, arena)
	if err != nil {
		return dst, err
	}
	m := syslog.Message{Time: r.Time.In(f.zone), Text: text}
	if relayable && m.Text == r.Raw {
		return append(dst, r.Raw...), nil
	}
	if err := f.header(&m, r, arena); err != nil {
		return dst, err
	}
	if f.options.RFC == "3164" {
		return m.Append3164(dst), nil
	}
	return m.Append5424(dst, arena), nil
}

// onlyParsed reports whether the one change to r's fields was the syslog step's, of the line as it arrived.
func onlyParsed(r *record.Record) bool {
	if len(r.Fields) == 0 || r.Fields[0].Name != syslog.FieldPriority {
		return false
	}
	from := r.Parent
	for from != nil && len(from.Fields) == len(r.Fields) && &from.Fields[0] == &r.Fields[0] {
		from = from.Parent
	}
	return from != nil && len(from.Fields) == 1 && from.Fields[0].Value.Text() == r.Raw
}

func (f *formatter) header(m *syslog.Message, r *record.Record, arena *record.Arena) error {
	field := func(name string) record.Value {
		if i := record.IndexExact(r.Fields, name); f.parsed && i >= 0 {
			return r.Fields[i].Value
		}
		return record.Value{}
	}
	parts := [...]string{facility: "user", severity: "info", hostname: r.Origin.Host, app: f.flow}
	for part, e := range f.parts {
		v := field(partNames[part])
		if e != nil {
			var err error
			if v, err = e.Eval(r, arena); err != nil {
				return fmt.Errorf("computing %s: %w", partNames[part], err)
			}
		}
		if text := strings.TrimSpace(arena.TextOf(v)); !v.IsNull() && text != "" {
			parts[part] = text
		}
	}
	fac, sev := syslog.Facility(parts[facility]), syslog.Severity(parts[severity])
	if fac < 0 || sev < 0 {
		return fmt.Errorf("expected a syslog facility and severity, such as user and info, not %.40q and %.40q", parts[facility], parts[severity])
	}
	m.Priority, m.Hostname, m.App = 8*fac+sev, parts[hostname], parts[app]
	m.ProcID, m.MsgID, m.Data = field(syslog.FieldProcID).Text(), field(syslog.FieldMsgID).Text(), field(syslog.FieldData).Map()
	return nil
}
