package pipeline

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"sluice/component"
	"sluice/internal/compat/flume"
	"sluice/internal/config"
)

// Agent says which agent of a Flume file to load.
type Agent struct {
	Name       string            // may be "" if the file describes only one
	Properties map[string]string // Java's system properties, as given with -D
}

// LoadAgent is Load for a Flume file. As in Flume, relative paths start from the working directory.
func LoadAgent(file string, agent Agent, catalog component.Catalog) (*Pipeline, error) {
	return load(file, &agent, catalog)
}

// AgentName returns the name of the Flume agent, or "" for a native config.
func (p *Pipeline) AgentName() string {
	if p.choice == nil {
		return ""
	}
	return p.choice.Name
}

// read returns as much of the config as it can.
func (p *Pipeline) read() (*config.Config, Problems) {
	if ext := filepath.Ext(p.file); p.choice == nil && (ext == ".yaml" || ext == ".yml") {
		return config.Load(p.file, p.catalog)
	}
	text, problems := config.ReadFile(p.file)
	switch {
	case problems != nil:
		return nil, problems
	case p.choice == nil && !flume.Recognize(text):
		return config.Load(p.file, p.catalog)
	case p.choice == nil:
		p.choice = new(Agent)
	}
	agent, problems := flume.Translate(p.file, text, flume.Options{Agent: p.choice.Name, Properties: p.choice.Properties})
	if agent == nil {
		return nil, problems
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, append(problems, config.Problem{File: p.file, Message: err.Error()})
	}
	p.agent.Store(agent)
	p.choice = &Agent{agent.Name, p.choice.Properties} // a reload must not pick another
	if problems = append(problems, agent.Undrained()...); len(problems) > 0 {
		// What is refused leaves holes, of which the native loader would complain again.
		return nil, slices.Concat(problems, agent.Warnings.AsWarnings())
	}
	return config.LoadTranslated(p.file, dir, agent.Config, p.catalog)
}

// FlumeCounters serves an agent's counters while it runs, as Flume's JSON reporting does.
func (p *Pipeline) FlumeCounters() http.Handler {
	mux := http.NewServeMux()
	serve := func(w http.ResponseWriter, _ *http.Request) {
		agent, snapshot := p.agent.Load(), p.snapshot.Load()
		if agent == nil || snapshot == nil {
			http.Error(w, "no agent is running", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json;charset=utf-8")
		_ = json.NewEncoder(w).Encode(agent.Counters((*snapshot)())) // the client has left
	}
	mux.HandleFunc("GET /metrics", serve)
	mux.HandleFunc("GET /{$}", serve)
	return mux
}
