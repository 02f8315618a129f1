//go:build linux

package main

// daemonSuite measures what matters in a sluice that is left running.
func daemonSuite(b *bench) error {
	card := newScorecard()
	for _, scenario := range []func(*bench, folder, *scorecard) error{
		oneIdleFile, manyIdleFiles, writeDelay, reloadDelay, drainBacklog, manyFlows,
	} {
		if err := b.inFolder(func(dir folder) error { return scenario(b, dir, card) }); err != nil {
			return err
		}
	}
	card.print()
	return nil
}
