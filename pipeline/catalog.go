package pipeline

import (
	"sluice/component"
	"sluice/internal/compat/morphline"
	"sluice/internal/connector/avro"
	"sluice/internal/connector/elasticsearch"
	"sluice/internal/connector/exec"
	"sluice/internal/connector/file"
	"sluice/internal/connector/group"
	"sluice/internal/connector/hdfs"
	"sluice/internal/connector/http"
	"sluice/internal/connector/kafka"
	"sluice/internal/connector/mail"
	"sluice/internal/connector/s3"
	"sluice/internal/connector/sequence"
	"sluice/internal/connector/socket"
	"sluice/internal/connector/solr"
	"sluice/internal/connector/splunk"
	"sluice/internal/connector/stdio"
	"sluice/internal/step"
)

// Builtin returns the components that come with Sluice. A program may append its own.
func Builtin() component.Catalog {
	return component.Catalog{
		Sources: []component.Type[component.SourceOptions]{
			file.SourceType,
			exec.SourceType,
			kafka.SourceType,
			hdfs.SourceType,
			s3.SourceType,
			socket.SyslogSourceType,
			socket.TCPSourceType,
			socket.UDPSourceType,
			http.SourceType,
			splunk.SourceType,
			solr.SourceType,
			sequence.SourceType,
			avro.SourceType,
		},
		Steps: []component.Type[component.StepOptions]{
			step.MatchType,
			step.ExcludeType,
			step.GrokType,
			step.JSONType,
			step.XMLType,
			step.KVType,
			step.XPathType,
			step.JoltType,
			step.SplitType,
			step.SyslogType,
			step.CSVType,
			step.JSONPathType,
			step.TimeType,
			step.WhereType,
			step.SQLType,
			step.SetType,
			step.AttributesType,
			step.RemoveType,
			step.RenameType,
			step.RouteType,
			step.DedupeType,
			step.SampleType,
			step.ThrottleType,
			step.MaskType,
			step.LookupType,
			step.GeoIPType,
			step.UserAgentType,
			step.IfType,
			step.TryType,
			step.ScriptType,
			morphline.StepType,
		},
		Sinks: []component.Type[component.SinkOptions]{
			file.SinkType,
			stdio.SinkType,
			hdfs.SinkType,
			s3.SinkType,
			elasticsearch.SinkType,
			kafka.SinkType,
			socket.SyslogSinkType,
			socket.TCPSinkType,
			socket.UDPSinkType,
			http.SinkType,
			splunk.SinkType,
			solr.SinkType,
			mail.SinkType,
			avro.SinkType,
			group.SinkType,
			stdio.LogType,
			stdio.DiscardType,
		},
	}
}
