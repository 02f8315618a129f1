package pipeline

import (
	"cmp"
	"context"
	"time"

	"sluice/internal/engine"
	"sluice/internal/vfs"
)

// The config is polled, which works alike for editors, renames and swapped links.
const configPoll = 150 * time.Millisecond

// watch loads the config again when asked or when it is saved, and sends each good graph.
func (p *Pipeline) watch(ctx context.Context, o Options) <-chan *engine.Graph {
	graphs := make(chan *engine.Graph)
	go func() {
		poll := time.NewTicker(configPoll)
		defer poll.Stop()
		if o.NoWatch {
			poll.Stop()
		}
		loaded, last := p.loaded, p.loaded
		for {
			select {
			case <-ctx.Done():
				return
			case <-o.Reload:
			case <-poll.C:
				// Half a config can be a valid one, so it must first hold still.
				now, err := vfs.Disk{}.Stat(p.file)
				still := now == last
				if last = now; err != nil || now == loaded || !still {
					continue
				}
			}
			loaded, _ = vfs.Disk{}.Stat(p.file) // loading reports the error
			if g := p.reload(o); g != nil {
				select {
				case graphs <- g:
				case <-ctx.Done():
				}
			}
		}
	}()
	return graphs
}

func (p *Pipeline) reload(o Options) *engine.Graph {
	next, err := load(p.file, p.choice, p.catalog)
	if err == nil {
		dir, dirErr := p.dataDir(o)
		err = cmp.Or(dirErr, next.checkDataDir(dir))
	}
	if err != nil {
		o.log().Error(engine.NotReloaded + err.Error())
		return nil
	}
	for _, warning := range next.Warnings() {
		o.log().Warn(warning.String())
	}
	p.agent.Store(next.agent.Load())
	return next.graph
}
