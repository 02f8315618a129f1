package morphline

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

var errOpenQuote = errors.New("a quoted value is never closed")

// csvReader has Kite's rules, which are not those of internal/csvtext: no
// quoting by default, and with it a quote may open anywhere in a value.
type csvReader struct {
	columns          []string
	separator, quote string
	trims, addEmpty  bool
}

func readCSV(p *params, next command) command {
	c := &csvReader{
		columns: p.texts(p.need("columns")), separator: p.character("separator", ","), quote: p.character("quoteChar", ""),
		trims: p.flag("trim", true), addEmpty: p.flag("addEmptyStrings", true),
	}
	if c.separator == "" || c.separator == c.quote {
		p.fail("separator", "separator must be one character, and not the quoteChar")
	}
	skipsFirst, comment := p.ignoresFirstLine(), p.character("commentPrefix", "")
	longest := p.count("maxCharactersPerRecord", 1_000_000)
	skipsLong := p.choice("onMaxCharactersPerRecord", "throwException", "ignoreRecord") == "ignoreRecord"
	return readText(p, func(x *run, template *row, text string) error {
		if skipsFirst {
			_, text = cutLine(text)
		}
		for text != "" {
			line, rest := cutLine(text)
			if trim(line) == "" || isComment(line, comment) {
				text = rest
				continue
			}
			rest, err := c.read(x, x.fork(template), line, rest)
			whole := strings.TrimRight(text[:len(text)-len(rest)], "\r\n")
			tooLong := len(whole) > longest && utf8.RuneCountInString(whole) > longest
			switch text = rest; {
			case err == nil && !tooLong:
				if err := x.pass(next); err != nil {
					return err
				}
				continue
			case err == nil && !skipsLong:
				err = fmt.Errorf("a row is longer than maxCharactersPerRecord, which is %d", longest)
			}
			if x.discard(); err != nil {
				return p.exception(err)
			}
		}
		return nil
	})
}

// read adds the values of the row that starts with line, and returns what is left of rest.
func (c *csvReader) read(x *run, r *row, line, rest string) (string, error) {
	column := 0
	if c.quote == "" || !strings.Contains(line, c.quote) {
		for value := range strings.SplitSeq(line, c.separator) {
			c.add(x, r, column, value)
			column++
		}
		return rest, nil
	}
	value, quoted := x.arena.Buffer(), false
	for line != "" || quoted {
		after, isQuote := strings.CutPrefix(line, c.quote)
		switch {
		case line == "" && rest == "":
			return "", errOpenQuote
		case line == "":
			value = append(value, '\n')
			line, rest = cutLine(rest)
		case isQuote && (quoted || len(value) > 0) && strings.HasPrefix(after, c.quote):
			value, line = append(value, c.quote...), after[len(c.quote):]
		case isQuote:
			quoted, line = !quoted, after
		case !quoted && strings.HasPrefix(line, c.separator):
			c.add(x, r, column, x.arena.Seal(value))
			column, value, line = column+1, x.arena.Buffer(), line[len(c.separator):]
		default:
			value, line = append(value, line[0]), line[1:]
		}
	}
	if column > 0 || len(value) > 0 {
		c.add(x, r, column, x.arena.Seal(value))
	}
	return rest, nil
}

func (c *csvReader) add(x *run, r *row, column int, value string) {
	var name string
	if column < len(c.columns) {
		name = c.columns[column]
	} else {
		name = x.arena.Seal(strconv.AppendInt(append(x.arena.Buffer(), "column"...), int64(column), 10))
	}
	if c.trims {
		value = trim(value)
	}
	if name != "" && (value != "" || c.addEmpty) {
		r.addText(name, value)
	}
}
