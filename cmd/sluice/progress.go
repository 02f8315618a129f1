package main

import (
	"io"
	"os"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// showProgress draws a bar on stderr for size bytes, or a counter if size is 0.
// Until finish is called, messages must go to the writer that it returns.
func showProgress(size int64) (advance func(int), messages io.Writer, finish func()) {
	progress := mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(40))
	speed := decor.AverageSpeed(decor.SizeB1000(0), "  % .0f")
	style, done := mpb.NopStyle(), decor.Current(decor.SizeB1000(0), "% .1f")
	after := []decor.Decorator{speed}
	if size > 0 {
		style, done = mpb.BarStyle(), decor.Counters(decor.SizeB1000(0), "% .1f / % .1f ")
		after = append(after, decor.Name("  "), decor.AverageETA(decor.ET_STYLE_GO))
	}
	bar := progress.New(size, style, mpb.PrependDecorators(done), mpb.AppendDecorators(after...), mpb.BarRemoveOnComplete())
	return bar.IncrBy, progress, func() {
		bar.Abort(true)
		progress.Wait()
	}
}
