package morphline

import (
	"strconv"
	"strings"
	"time"

	"sluice/internal/jvm"
	"sluice/internal/timefmt"
	"sluice/record"
)

const solrTime = "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'"

var defaultTimeFormats = []string{
	solrTime, "yyyy-MM-dd'T'HH:mm:ss'Z'", "yyyy-MM-dd'T'HH:mm:ss", "yyyy-MM-dd", "yyyy-MM-dd hh:mm:ss", "yyyy-MM-dd HH:mm:ss",
	"EEE MMM d hh:mm:ss z yyyy", "EEE MMM d HH:mm:ss yyyy", "EEEE, dd-MMM-yy HH:mm:ss zzz", "EEE, dd MMM yyyy HH:mm:ss zzz",
}

// A timeFormat is a pattern, or a count of some milliseconds since 1970.
type timeFormat struct {
	layout *timefmt.SimpleDate
	millis int64
	zone   *time.Location
}

// timeFormats reads the parameters of one side, "input" or "output".
func (p *params) timeFormats(side, key string, patterns ...string) []timeFormat {
	name := p.text(side+"Timezone", "UTC")
	zone, err := timefmt.Zone(jvm.Zone(name))
	if err != nil {
		p.fail(side+"Timezone", "%v", err)
	}
	language, _, _ := strings.Cut(p.text(side+"Locale", ""), "_")
	formats := make([]timeFormat, len(patterns))
	for i, text := range patterns {
		f := &formats[i]
		if f.zone, f.millis = zone, map[string]int64{"unixTimeInMillis": 1, "unixTimeInSeconds": 1000}[text]; f.millis != 0 {
			continue
		}
		if f.layout, err = timefmt.CompileSimpleDate(text); err != nil {
			p.fail(key, "in %q: %v", text, err)
		} else if language != "" && language != "en" && f.layout.HasNames() {
			p.fail(side+"Locale", "months and days are named in English only; turn the names into numbers with findReplace, or %s", useScript)
		}
	}
	return formats
}

func (f *timeFormat) parse(text string) (time.Time, bool) {
	if f.layout != nil {
		return f.layout.Parse(text, f.zone)
	}
	if strings.Trim(text, "+-0123456789") != "" { // spares ParseInt's error its allocation
		return time.Time{}, false
	}
	n, err := strconv.ParseInt(text, 10, 64)
	return time.UnixMilli(n * f.millis), err == nil && n*f.millis/f.millis == n
}

func (f *timeFormat) append(dst []byte, t time.Time) []byte {
	if f.layout != nil {
		return f.layout.Append(dst, t.In(f.zone))
	}
	return strconv.AppendInt(dst, t.UnixMilli()/f.millis, 10)
}

func convertTimestamp(p *params, next command) command {
	field, patterns := p.text("field", "timestamp"), p.texts("inputFormats", defaultTimeFormats...)
	inputs, output := p.timeFormats("input", "inputFormats", patterns...), p.timeFormats("output", "outputFormat", p.text("outputFormat", solrTime))[0]
	mismatch := p.failure("a value of %s is in none of the inputFormats", field)
	return inPlace(p, field, next, func(x *run, text string) (record.Value, error) {
		for i := range inputs {
			if t, ok := inputs[i].parse(text); ok {
				return record.Text(x.arena.Seal(output.append(x.arena.Buffer(), t))), nil
			}
		}
		return record.Value{}, mismatch
	})
}
