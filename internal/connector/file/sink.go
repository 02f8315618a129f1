package file

import (
	"errors"
	"fmt"
	"strings"

	"sluice/component"
	"sluice/internal/rolling"
	"sluice/internal/vfs"
)

// SinkType is the file sink.
var SinkType = component.Type[component.SinkOptions]{
	Name:    "file",
	Summary: "Append to local files, or write folders of rolled files.",
	Options: func() component.SinkOptions { return &SinkOptions{rolling.DefaultOptions()} },
}

// SinkOptions is the options of the file sink.
type SinkOptions struct {
	rolling.Options
}

// Build implements component.SinkOptions.
func (o *SinkOptions) Build(env component.Env) (component.Sink, error) {
	sink, err := o.Options.Build(env, vfs.Disk{})
	if strings.HasPrefix(string(o.Path), "/dev/") && !strings.HasPrefix(string(o.Path), "/dev/shm/") {
		return nil, component.InOption(errors.New("a device cannot be written exactly once; use a stdout sink, or leave out the flow's `to` to only count"), "path")
	} else if err != nil || env.Reader == nil {
		return sink, err
	}
	sink.Check = func(path string) error {
		if source := env.Reader(path); source != "" {
			return fmt.Errorf("its path is %s, which source %q would read again", env.Portable(path), source)
		}
		return nil
	}
	return sink, nil
}
