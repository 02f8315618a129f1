package loggen

import "fmt"

var (
	levels     = []share{{86, "INFO"}, {8, "DEBUG"}, {5, "WARN"}, {1, "ERROR"}}
	processors = []string{
		"FetchFile", "ListFile", "PutEmail", "ReplaceText", "UpdateRecord",
		"QueryRecord", "SplitJson", "CompressContent", "ListenHTTP", "PutSQL",
	}
)

func log4jLine(d *dice) string {
	level, trouble := d.weighted(levels), ""
	switch level {
	case "WARN":
		trouble = d.oneOf("; trying again in 30 seconds", "; the connection downstream is nearly full", "; took too long")
	case "ERROR":
		trouble = ": " + d.oneOf("java.net.ConnectException: Connection refused",
			"java.io.EOFException: Unexpected end of input", "java.lang.IllegalStateException: Session is closed")
	}
	thread, logger, text := nifiEvent(d)
	return fmt.Sprintf("%s %s [%s] o.a.n.%s %s%s", d.now.Format("2006-01-02 15:04:05,000"), level, thread, logger, text, trouble)
}

func nifiEvent(d *dice) (thread, logger, text string) {
	topic, count, millis := d.oneOf(topics...), d.between(1, 50_000), d.between(1, 3000)
	node := fmt.Sprintf("flow%d.data.example.org:9443", d.between(1, 8))
	component := uuidOf(d.Uint64N(20_000))
	timer := fmt.Sprint("Timer-Driven Process Thread-", d.between(1, 40))
	switch n := d.IntN(100); {
	case n < 25:
		name := d.oneOf(processors...)
		return timer, "processors.standard." + name,
			fmt.Sprintf("%s[id=%s] Worked on StandardFlowFileRecord[uuid=%s,offset=%d,name=%s_%d.csv,size=%d] for %d millis",
				name, component, d.uuid(), d.IntN(400_000), topic, count, d.IntN(7_000_000), millis)
	case n < 40:
		return fmt.Sprint("NiFi Web Server-", d.between(16, 400)), "w.s.NiFiAuthenticationFilter",
			fmt.Sprintf("Accepted user=%s from %s for %s https://%s/nifi-api/process-groups/%s/connections",
				d.oneOf(users...), d.innerIP(), d.oneOf("GET", "GET", "POST", "PUT"), node, component)
	case n < 65:
		return fmt.Sprintf("pool-%d-thread-1", d.between(4, 14)), "c.r.WriteAheadFlowFileRepository",
			fmt.Sprintf("Wrote a snapshot of the repository that holds %d FlowFiles in %d milliseconds", count, millis)
	case n < 85:
		return fmt.Sprint("Clustering Tasks Thread-", d.between(1, 3)), "c.c.ClusterProtocolHeartbeater",
			fmt.Sprintf("Coordinator %s answered heartbeat number %d after %d millis, of which %d were for the lookup",
				node, count, millis%100, millis%10)
	default:
		return timer, "c.s.TimerDrivenSchedulingAgent",
			fmt.Sprintf(`Starting "Load %s"[id=%s] with %d concurrent tasks`, topic, component, d.between(1, 8))
	}
}
