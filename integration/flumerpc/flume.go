// Package flumerpc tests flume_avro against real Flume, and tells the benchmarks how to run that.
package flumerpc

import (
	"sluice/integration/java"
)

// Main is the class that `flume-ng agent` runs.
const Main = "org.apache.flume.node.Application"

// Classpath fetches a Flume agent with the taildir source and the file channel.
func Classpath() (string, error) {
	return java.Resolve(
		"org.apache.flume:flume-ng-node:1.11.0",
		"org.apache.flume.flume-ng-sources:flume-taildir-source:1.11.0",
		"org.apache.flume.flume-ng-channels:flume-file-channel:1.11.0",
	)
}
