package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"sluice/component"
	"sluice/internal/codec/table"
	"sluice/internal/engine"
	"sluice/internal/hive"
	"sluice/internal/rolling"
	"sluice/internal/schema"
)

// ddlFiles is how many of the newest files give a table its columns, if only files can.
const ddlFiles = 100

// DDL returns the statements that make a Parquet sink's folder a table in Hive or
// Spark. name may be empty. It reads the sink's files only if the config leaves a type open.
func (p *Pipeline) DDL(ctx context.Context, sink, name string) (string, error) {
	feed, err := p.graph.Feed(sink)
	if err != nil {
		return "", err
	}
	var folder rolling.Folder
	if s, ok := feed.Sink.(rolling.Foldered); ok {
		folder = s.Folder()
	}
	if folder.Format != table.Parquet {
		return "", fmt.Errorf("sink %q is no table: that takes a file, hdfs or s3 sink with `format: parquet`", sink)
	}
	t := &hive.Table{Name: cmp.Or(name, table.ColumnNames([]string{sink})[0]), Location: folder.Location}
	if t.Partitions, err = partitions(folder.Below); err == nil {
		err = p.addColumns(ctx, t, folder, feed)
	}
	if err != nil {
		return "", fmt.Errorf("sink %q: %w", sink, err)
	}
	return t.DDL()
}

// partitions returns the names in a path such as dt=2027-01-02/host=x/.
func partitions(below string) (names []string, _ error) {
	for folder := range strings.Lines(strings.ReplaceAll(below, "/", "\n")) {
		name, _, ok := strings.Cut(folder, "=")
		if !ok || name == "" {
			return nil, errors.New("Hive finds files only if each folder from the first one that varies is written name=value, as in dt=%Y-%m-%d/host=${host}/") //nolint:staticcheck // a proper name
		}
		names = append(names, name)
	}
	return names, nil
}

func (p *Pipeline) addColumns(ctx context.Context, t *hive.Table, folder rolling.Folder, feed engine.Feed) error {
	declared, err := schema.Load(folder.Schema, p.config.Env)
	switch {
	case err != nil:
		return err
	case declared != nil:
		return t.AddEmpty(table.File{Format: table.Parquet, Schema: declared.JSON})
	case onlyText(feed):
		return t.AddEmpty(table.File{Format: table.Parquet, Columns: feed.Shape.Fields})
	}
	files := 0
	err = folder.Newest(ctx, ddlFiles, func(r io.ReaderAt, size int64) error {
		files++
		return t.AddFile(r, size)
	})
	if err == nil && files == 0 {
		err = errors.New("its columns depend on the data, and it has written no file yet; give it a `schema`, or run the pipeline first")
	}
	return err
}

// keepsValues lists the steps that neither make nor change a value.
var keepsValues = []string{"match", "exclude", "where", "route", "remove", "rename"}

// onlyText reports whether all columns are known, and sure to be text. No other type
// is ever sure: a file in which a field is always missing has it as text.
func onlyText(feed engine.Feed) bool {
	mayConvert := func(s engine.FeedStep) bool {
		parser, ok := s.Step.(interface{ OnlyText() bool })
		return !slices.Contains(keepsValues, s.Type) && (!ok || !parser.OnlyText())
	}
	parses := func(s component.Source) bool { return !s.Shape().IsLine() }
	return !feed.Shape.Open && len(feed.Shape.Fields) > 0 && !slices.ContainsFunc(feed.Steps, mayConvert) && !slices.ContainsFunc(feed.Sources, parses)
}
