package mail

import (
	"crypto/rand"
	"fmt"
	"strings"
	"time"
	"unicode"

	gomail "github.com/wneessen/go-mail"
)

// digest is all that one mail will say. Its size does not depend on Count.
type digest struct {
	ID          string
	Subject     string
	Count       int
	First, Last time.Time // of the records' own times
	Lines       []string
	Opened      time.Time // when its first record arrived
	Reached     time.Time // when the threshold was, if it has been
	Withheld    bool      // the server refused what it said, so it only counts
}

func newDigest(first alert) *digest {
	// Even decoded, a subject has no line break. Nor may a reader's program decode what a record brought.
	subject := strings.ReplaceAll(strings.Join(strings.Fields(printable(first.subject)), " "), "=?", "= ?")
	return &digest{ID: rand.Text(), Subject: subject, First: first.happened, Last: first.happened, Opened: first.arrived}
}

func (d *digest) add(a alert, show, threshold int) {
	if d.Count++; d.Count >= threshold && d.Reached.IsZero() {
		d.Reached = a.arrived
	}
	if a.happened.Before(d.First) {
		d.First = a.happened
	} else if a.happened.After(d.Last) {
		d.Last = a.happened
	}
	if len(d.Lines) < show {
		d.Lines = append(d.Lines, printable(a.line))
	}
}

// countOnly returns a digest that holds no text from any record.
func (d digest) countOnly() *digest {
	d.ID, d.Subject, d.Lines, d.Withheld = rand.Text(), "Sluice: an alert whose text was refused", nil, true
	return &d
}

// printable makes text valid UTF-8, with no control characters but tabs and line feeds.
func printable(text []byte) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' && r != '\n' {
			return ' '
		}
		return r
	}, string(text))
}

func (d *digest) body() string {
	var b strings.Builder
	if d.Count == 1 {
		fmt.Fprintf(&b, "1 record, at %s.\n", d.First.Format(time.RFC3339))
	} else {
		fmt.Fprintf(&b, "%d records, from %s to %s.\n", d.Count, d.First.Format(time.RFC3339), d.Last.Format(time.RFC3339))
	}
	if d.Withheld {
		b.WriteString("\nThe mail server refused a mail that quoted them.\n")
	} else if len(d.Lines) > 0 {
		fmt.Fprintf(&b, "\n%s\n", strings.Join(d.Lines, "\n"))
		if more := d.Count - len(d.Lines); more > 0 {
			fmt.Fprintf(&b, "\n... and %d more.\n", more)
		}
	}
	return b.String()
}

func (d *digest) message(r *relay) *gomail.Msg {
	m := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	m.FromMailAddress(r.from)
	m.ToMailAddress(r.to...)
	if d.Count == 1 {
		m.Subject(d.Subject)
	} else {
		m.Subject(fmt.Sprintf("%s (%d records)", d.Subject, d.Count))
	}
	m.SetMessageIDWithValue(d.ID + r.from.Address[strings.LastIndexByte(r.from.Address, '@'):])
	m.SetGenHeader("Auto-Submitted", "auto-generated") // asks for no out-of-office replies
	m.SetBodyString(gomail.TypeTextPlain, d.body())
	return m
}
