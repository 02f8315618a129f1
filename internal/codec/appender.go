package codec

import "sluice/record"

// Appender is for an encoder that wraps each record in something of its own.
// It returns how to append one of in, with its line end.
func (f Format) Appender(in []*record.Record, arena *record.Arena) func(dst []byte, r *record.Record) ([]byte, error) {
	_, write := f.begin(in, arena)
	return write
}
