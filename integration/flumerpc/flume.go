// Package flumerpc tests flume_avro against real Flume, and tells the benchmarks how to run that.
package flumerpc

import (
	"sluice/integration/java"
)

// Main is the class that `flume-ng agent` runs.
const Main = "org.apache.flume.node.Application"

// Latest is the last version of Flume.
const Latest = "1.11.0"

// Classpath fetches a Flume agent with the taildir source and the file channel.
func Classpath(version string) (string, error) {
	return java.Resolve(
		"org.apache.flume:flume-ng-node:"+version,
		"org.apache.flume.flume-ng-sources:flume-taildir-source:"+version,
		"org.apache.flume.flume-ng-channels:flume-file-channel:"+version,
	)
}
