package component

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Env is what every component knows of the config that it is in.
type Env struct {
	Dir      string                   // the absolute folder that relative paths start from
	Patterns []string                 // the user's grok dictionaries: absolute files and folders
	Schemas  map[string]Document      // the config's `schemas`
	Name     string                   // of the source or sink
	Records  string                   // for a source: what Parser.Records says for the flows that read it
	Reader   func(path string) string // for a sink: the source that would read a local file, or ""
	Handles  int                      // its share of the files that the process may hold open
}

// Path makes a path from the config absolute.
func (e Env) Path(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(e.Dir, path)
}

// Portable undoes Path for a path below Dir. Stored in that form, a path stays
// right when the folder is moved or copied.
func (e Env) Portable(path string) string {
	if rel, err := filepath.Rel(e.Dir, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

// Read returns the text of a document, from its file if it names one. What an
// editor or a web page adds unseen is undone: a byte-order mark, and no-break
// spaces as indentation.
func (e Env) Read(doc Document) (string, error) {
	text := strings.TrimSpace(string(doc))
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") && !strings.Contains(text, "\n") {
		data, err := os.ReadFile(e.Path(text))
		if err != nil {
			return "", err
		}
		if text, _, err = transform.String(unicode.BOMOverride(transform.Nop), string(data)); err != nil {
			return "", err
		}
	}
	return noBreakOutsideStrings.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '"' {
			return match
		}
		return " "
	}), nil
}

var noBreakOutsideStrings = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|\x{a0}`)
