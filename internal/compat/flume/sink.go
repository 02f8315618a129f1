package flume

// sinkKinds are Flume's sinks. A translator returns the native sink's options,
// and any steps that events must pass on their way to it.
var sinkKinds = []kind[func(*section) (options *mapping, steps []*mapping)]{
	{alias: "thrift", class: "sink.ThriftSink", instead: "use an avro sink, and an avro source at the other end"},
}

// outlets translates the sinks and sink groups into t.sinks, and returns the
// outlet of each channel that has a sink, by the channel's Flume name.
func (t *translation) outlets() map[string]outlet {
	outlets := map[string]outlet{}
	for _, s := range t.agent.members("sinks", "sink") {
		channel := s.need("channel").text
		if translate, ok := lookUp(s, "type", "", sinkKinds, "use a built-in sink"); ok {
			options, steps := translate(s)
			t.sinks.set(s.native(), options)
			outlets[channel] = outlet{steps, []string{s.native()}}
		}
	}
	return outlets
}
