package file

import (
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
	return o.Options.Build(env, vfs.Disk{})
}
