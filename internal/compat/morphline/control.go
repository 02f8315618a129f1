package morphline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"

	"sluice/internal/hocon"
	"sluice/record"
)

func drop(*run, *row) error { return nil }

func dropRecord(*params, command) command { return drop }

func pipe(p *params, next command) command {
	p.required("id")
	p.texts("importCommands") // every command is built in
	return p.commands("commands", next)
}

func ifThenElse(p *params, next command) command {
	if len(p.list("conditions")) == 0 {
		p.fail("conditions", "there must be at least one command in conditions")
	}
	condition, then, otherwise := p.commands("conditions", drop), p.commands("then", next), p.commands("else", next)
	return func(x *run, r *row) error {
		switch err := condition(x, r); {
		case err == nil:
			return then(x, r)
		case failed(err):
			return otherwise(x, r)
		default:
			return err
		}
	}
}

func not(p *params, next command) command {
	p.all = true
	inner, held := p.command(p.object, p.path+".not", drop), p.failure("its command succeeded")
	return func(x *run, r *row) error {
		switch err := inner(x, r); {
		case err == nil:
			return held
		case failed(err):
			return next(x, r)
		default:
			return err
		}
	}
}

func tryRules(p *params, next command) command {
	var rules []command
	for i, item := range p.list("rules") {
		rule := p.params("a rule of tryRules", item.Pos, item, fmt.Sprintf("%s.rules[%d]", p.path, i))
		if len(rule.list("commands")) > 0 {
			rules = append(rules, rule.commands("commands", next))
		}
		for _, f := range item.Fields {
			if f.Key != "commands" {
				rule.warn(f.Key, "%s is ignored", f.Key)
			}
		}
	}
	catches, copies := p.flag("catchExceptions", false), p.flag("copyRecords", true)
	throws, none := p.flag("throwExceptionIfAllRulesFailed", true), p.failure("no rule succeeded")
	return func(x *run, r *row) error {
		err := errNoRules
		for _, rule := range rules {
			if copies {
				x.fork(r)
				err = x.pass(rule)
			} else {
				err = rule(x, r)
			}
			if err == nil || !catches && !failed(err) {
				return err
			}
		}
		if throws {
			return fmt.Errorf("%w; the last: %w", none, err)
		}
		return none
	}
}

var errNoRules = errors.New("there are no rules")

func head(p *params, next command) command {
	left := p.count("limit", -1)
	if left < 0 {
		return next
	}
	p.ordered = true // so that one goroutine at a time counts
	return func(x *run, r *row) error {
		if left == 0 {
			return nil
		}
		left--
		return next(x, r)
	}
}

func sample(p *params, next command) command {
	probability, draw := p.number("probability", 1), rand.Float64
	if probability < 0 {
		p.fail("probability", "probability must not be negative")
	}
	if seed := p.count("seed", 0); p.has("seed") {
		p.ordered, draw = true, rand.New(rand.NewPCG(uint64(seed), 0)).Float64
	}
	return func(x *run, r *row) error {
		if draw() >= probability {
			return nil
		}
		return next(x, r)
	}
}

func separateAttachments(_ *params, next command) command {
	return func(x *run, r *row) error {
		for i := range r.values(attachmentBody, x.arena) {
			own := x.fork(r)
			for _, name := range attachmentFields {
				own.remove(name)
				if values := r.values(name, x.arena); i < len(values) {
					own.add(name, values[i])
				}
			}
			if err := x.pass(next); err != nil {
				return err
			}
		}
		return nil
	}
}

func jvmMetrics(p *params, next command) command {
	p.all = true
	p.warn("", "there is no JVM to measure, so records only pass through")
	return next
}

var logLevels = map[string]slog.Level{
	"logTrace": slog.LevelDebug, "logDebug": slog.LevelDebug, "logInfo": slog.LevelInfo, "logWarn": slog.LevelWarn, "logError": slog.LevelError,
}

func logAt(level slog.Level) builder {
	return func(p *params, next command) command {
		format := p.required("format")
		var args []expression
		for _, item := range p.list("args") {
			args = append(args, p.expression(&hocon.Value{Kind: hocon.String, Pos: item.Pos, Text: item.Text}))
		}
		return func(x *run, r *row) error {
			if slog.Default().Enabled(context.Background(), level) {
				slog.Log(context.Background(), level, logLine(format, args, x, r))
			}
			return next(x, r)
		}
	}
}

// logLine puts each argument's values, in brackets, in place of a {}.
func logLine(format string, args []expression, x *run, r *row) string {
	var line []byte
	for _, arg := range args {
		before, after, found := strings.Cut(format, "{}")
		if !found {
			break
		}
		line, format = append(append(line, before...), '['), after
		values, err := arg.values(x, r)
		if err != nil {
			values = []record.Value{record.Text(err.Error())}
		}
		for i, v := range values {
			if i > 0 {
				line = append(line, ", "...)
			}
			line = v.AppendText(line)
		}
		line = append(line, ']')
	}
	// A record must not be able to forge a line of the log.
	return lineEnds.Replace(string(append(line, format...)))
}

var lineEnds = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\x1b", `\e`)
