// Package splunk is both ends of the protocol of Splunk's HTTP Event Collector.
package splunk

import "net/http"

const (
	collectorPath = "/services/collector"
	channelHeader = "X-Splunk-Request-Channel"
)

// metadata names what describes an event: in its envelope, in a query, and as attributes.
var metadata = [...]string{"index", "host", "source", "sourcetype"}

// reply is the body of a collector's answer.
type reply struct {
	Text    string  `json:"text"`
	Code    code    `json:"code"`
	Invalid *int    `json:"invalid-event-number,omitempty"` // from 0; the events before it are taken
	AckID   *uint64 `json:"ackId,omitempty"`
}

// ackQuery asks which requests are indexed, and ackReply says.
type (
	ackQuery struct {
		Acks []uint64 `json:"acks"`
	}
	ackReply struct {
		Acks map[uint64]bool `json:"acks"`
	}
)

// code is one of Splunk's.
type code int

const (
	success        code = 0
	tokenRequired  code = 2
	invalidAuth    code = 3
	invalidToken   code = 4
	noData         code = 5
	invalidFormat  code = 6
	incorrectIndex code = 7
	serverBusy     code = 9
	channelMissing code = 10
	eventRequired  code = 12
	eventBlank     code = 13
	badFields      code = 15
	healthy        code = 17
	queuesFull     code = 18
)

// describe returns the status and the words that Splunk gives with c.
func (c code) describe() (int, string) {
	switch c {
	case success:
		return http.StatusOK, "Success"
	case tokenRequired:
		return http.StatusUnauthorized, "Token is required"
	case invalidAuth:
		return http.StatusUnauthorized, "Invalid authorization"
	case invalidToken:
		return http.StatusForbidden, "Invalid token"
	case noData:
		return http.StatusBadRequest, "No data"
	case serverBusy:
		return http.StatusServiceUnavailable, "Server is busy"
	case channelMissing:
		return http.StatusBadRequest, "Data channel is missing"
	case eventRequired:
		return http.StatusBadRequest, "Event field is required"
	case eventBlank:
		return http.StatusBadRequest, "Event field cannot be blank"
	case badFields:
		return http.StatusBadRequest, "Error in handling indexed fields"
	case healthy:
		return http.StatusOK, "HEC is healthy"
	case queuesFull:
		return http.StatusServiceUnavailable, "HEC is unhealthy, queues are full"
	}
	return http.StatusBadRequest, "Invalid data format"
}
