package solr

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"sluice/record"
)

// order is the field by which documents are read: _version_, or else a date.
// A document's rank is its value there as a number, for a date in milliseconds.
type order string

// The ranks at the open ends of a range.
const (
	lowest  int64 = math.MinInt64
	highest int64 = math.MaxInt64
)

// A version is the indexing server's time in milliseconds, and then a counter of this many bits.
const versionCounterBits = 20

func (o order) shift() int {
	if o == versionField {
		return versionCounterBits
	}
	return 0
}

func (o order) rank(t time.Time) int64    { return t.UnixMilli() << o.shift() }
func (o order) time(rank int64) time.Time { return time.UnixMilli(rank >> o.shift()).UTC() }

func (o order) rankOf(document record.Value) (int64, error) {
	v := document.Member(string(o))
	if o == versionField && v.Kind() == record.KindInt {
		return v.Int(), nil
	}
	t, err := time.Parse(time.RFC3339, v.Text())
	if err != nil {
		return 0, fmt.Errorf("a document's %s is %s; it must be one stored date", o, v.AppendJSON(nil))
	}
	return o.rank(t), nil
}

// between returns a filter for the ranks from and to, and all between.
func (o order) between(from, to int64) string {
	// Each poll has new bounds, which would only push other users' filters out of the cache.
	return fmt.Sprintf("{!cache=false}%s:[%s TO %s]", o, o.bound(from), o.bound(to))
}

func (o order) bound(rank int64) string {
	switch {
	case rank == lowest || rank == highest:
		return "*"
	case o == versionField:
		return strconv.FormatInt(rank, 10)
	}
	return o.time(rank).Format(time.RFC3339Nano)
}

func (o order) defaultLookBack() time.Duration {
	if o == versionField {
		return 15 * time.Minute // it has only to outlast a commit
	}
	return 24 * time.Hour
}
