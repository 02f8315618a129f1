package codec

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"sluice/internal/schema"
	"sluice/record"
)

const (
	avroMagic = "Obj\x01"
	avroSync  = 16 // bytes in the marker that ends the header and each block

	// Blocks are usually 64 KB. One that is larger than this, unpacked, is refused.
	maxAvroBlock = 256 << 20
)

// avro frames an Avro container file, and reports whether the stream is one.
// Its records become lines of JSON. A position is always between two blocks.
func (c *cutter) avro(ending Ending) bool {
	if c.textOnly {
		return false
	}
	rest := c.data[c.at:]
	if c.state.Records != asAvro && (c.state.Records != "" || !strings.HasPrefix(rest, avroMagic)) {
		// Too few bytes to tell is as good as yes: nothing is consumed.
		return c.state.Records == "" && ending != Final && rest != "" && strings.HasPrefix(avroMagic, rest)
	}
	if c.state.Records == "" {
		n := avroHeaderLength(rest)
		if n < 0 {
			c.avroRest(ending, errors.New("the Avro file's header is damaged or cut off"))
			return true
		}
		c.state.Records, c.state.Header = asAvro, base64.StdEncoding.EncodeToString([]byte(rest[:n]))
		c.at += n
	}
	header, _ := base64.StdEncoding.DecodeString(c.state.Header) // it was encoded above
	marker := string(header[len(header)-avroSync:])
	// Going by the marker, not the block's stated size, reads on after damage.
	for n := strings.Index(c.data[c.at:], marker); n >= 0; n = strings.Index(c.data[c.at:], marker) {
		end, events := c.at+n+avroSync, len(c.b.Events)
		if err := c.avroBlock(string(header), c.data[c.at:end]); err != nil {
			c.b.Events = c.b.Events[:events]
			c.b.Add(c.at, end)
			c.b.Describe(record.Detail{Err: fmt.Errorf("this block of an Avro file is unreadable: %w", err)})
		}
		c.at = end
	}
	c.consumed = c.at
	c.avroRest(ending, errors.New("the Avro file ends inside this block"))
	return true
}

// avroRest fails the bytes that are left, if waiting cannot complete them.
func (c *cutter) avroRest(ending Ending, err error) {
	if left := len(c.data) - c.at; left > 0 && (ending == Final || left > maxAvroBlock) {
		c.failRest(err)
	}
}

// avroHeaderLength steps over the magic, the map of metadata and the marker, or returns -1.
func avroHeaderLength(data string) int {
	r := strings.NewReader(data[len(avroMagic):])
	for {
		count, err := binary.ReadVarint(r)
		if count < 0 { // a size in bytes follows
			_, err = binary.ReadVarint(r)
			count = -count
		}
		if err != nil || count > int64(r.Len()) || count == 0 && r.Len() < avroSync {
			return -1
		} else if count == 0 {
			return len(data) - r.Len() + avroSync
		}
		for range 2 * count {
			size, err := binary.ReadVarint(r)
			if err != nil || size < 0 || size > int64(r.Len()) {
				return -1
			}
			_, _ = r.Seek(size, io.SeekCurrent) // it is within the text
		}
	}
}

func (c *cutter) avroBlock(header, block string) error {
	r, err := ocf.NewReader(io.MultiReader(strings.NewReader(header), strings.NewReader(block)),
		ocf.WithMaxBlockBytes(maxAvroBlock), ocf.WithMaxDecompressedBlockBytes(maxAvroBlock),
		ocf.WithSchemaOpts(avro.WithLaxNames(func(string) error { return nil })))
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }() // it holds only memory
	declared, err := schema.Parse(string(r.Metadata()["avro.schema"]))
	if err != nil {
		return err
	}
	for before := len(c.b.Data); len(c.b.Data)-before < 4*maxAvroBlock; {
		var datum any
		if err := r.Decode(&datum); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		start := len(c.b.Data)
		c.b.Data = avroValue(datum, declared.Root).AppendJSON(c.b.Data)
		c.b.Add(start, len(c.b.Data))
	}
	return errors.New("it unpacks to more than 1 GiB")
}

// avroValue converts what the library decoded. The type, which may be nil, gives fields their order.
func avroValue(datum any, t *schema.Type) record.Value {
	if t == nil {
		t = &schema.Type{}
	}
	switch v := datum.(type) {
	case nil:
		return record.Value{}
	case bool:
		return record.Bool(v)
	case int32:
		return record.Int(int64(v))
	case int64:
		return record.Int(v)
	case float32:
		return record.Float(float64(v)).Spelled(finite32(v))
	case float64:
		return record.Float(v)
	case string:
		return record.Text(v)
	case []byte:
		return record.Text(base64.StdEncoding.EncodeToString(v))
	case [16]byte:
		return record.Text(fmt.Sprintf("%x-%x-%x-%x-%x", v[:4], v[4:6], v[6:8], v[8:10], v[10:]))
	case time.Time:
		if t.Kind == schema.Date {
			return record.Text(v.Format(time.DateOnly))
		}
		return record.Time(v)
	case time.Duration:
		return record.Text(time.Time{}.Add(v).Format("15:04:05.999999"))
	case *big.Rat:
		digits, _ := v.FloatPrec()
		f, _ := v.Float64()
		return record.Float(f).Spelled(v.FloatString(max(digits, t.Scale)))
	case []any:
		items := make([]record.Value, len(v))
		for i, item := range v {
			items[i] = avroValue(item, t.Items)
		}
		return record.List(items)
	case map[string]any:
		return avroMap(v, t)
	default:
		return record.Text(fmt.Sprint(v))
	}
}

// finite32 spells a float with no more digits than it has, or returns "" if JSON cannot.
func finite32(f float32) string {
	if text := fmt.Sprint(f); !strings.ContainsAny(text, "IN") {
		return text
	}
	return ""
}

func avroMap(m map[string]any, t *schema.Type) record.Value {
	fields := make([]record.Field, 0, len(m))
	if t.Kind == schema.Record && len(t.Fields) == len(m) {
		for _, f := range t.Fields {
			fields = append(fields, record.Field{Name: f.Name, Value: avroValue(m[f.Name], f.Type)})
		}
		return record.Map(fields)
	}
	for _, name := range slices.Sorted(maps.Keys(m)) {
		fields = append(fields, record.Field{Name: name, Value: avroValue(m[name], t.Items)})
	}
	return record.Map(fields)
}
