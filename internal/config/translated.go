package config

import (
	"os"

	"go.yaml.in/yaml/v4"

	"sluice/component"
)

// ReadFile returns the text of a config, native or foreign.
func ReadFile(file string) ([]byte, Problems) {
	if info, err := os.Stat(file); err == nil && info.Size() > maxConfigSize {
		return nil, Problems{{File: file, Message: "a config can have 16 MiB at most; is this the right file?"}}
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, Problems{{File: file, Message: "cannot read the config: " + err.Error()}}
	}
	return text, nil
}

// LoadTranslated is Load for a config that was made from a foreign file. The
// nodes hold that file's lines, and relative paths start from dir.
func LoadTranslated(file, dir string, root *yaml.Node, catalog component.Catalog) (*Config, Problems) {
	doc := &document{file: file, dir: dir, steps: catalog.Steps}
	cfg := &Config{Env: component.Env{Dir: dir}, DeadLetters: DefaultQueueing()}
	doc.config(root, cfg, catalog)
	return cfg, doc.problems
}
