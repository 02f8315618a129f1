package step

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/oschwald/maxminddb-golang/v2"

	"sluice/component"
	"sluice/record"
)

// GeoIPType is the geoip step.
var GeoIPType = component.Type[component.StepOptions]{
	Name:    "geoip",
	Summary: "Add the place or the network of an IP address.",
	Options: func() component.StepOptions { return &GeoIP{Field: "clientip", Prefix: "geo_"} },
}

// GeoIP holds the options of the geoip step.
type GeoIP struct {
	Database string `option:"database,main,required" help:"A City, Country or ASN database in MaxMind's format (.mmdb). It is read again when it changes."`
	Field    string `option:"field" help:"The field that holds the address."`
	Prefix   string `option:"prefix" help:"What the names of the added fields start with."`
}

// Build implements component.StepOptions.
func (o *GeoIP) Build(scope *component.Scope) (component.Step, error) {
	address, fieldErr := scope.Ref(o.Field)
	file, err := newReloaded(scope.Path(o.Database), o.open)
	if err == nil {
		scope.Shape = scope.Shape.With(file.current.Load().names...)
	}
	return geoStep{file, address}, errors.Join(component.InOption(fieldErr, "field"), component.InOption(err, "database"))
}

type geoKind string

const (
	geoCity    geoKind = "City"
	geoCountry geoKind = "Country"
	geoASN     geoKind = "ASN"
)

// geoDatabase is one version of the file. It is read into memory: if it were
// mapped, copying a new one over it would crash the program.
type geoDatabase struct {
	*maxminddb.Reader
	kind  geoKind
	names []string
	cache fieldCache[uintptr] // by the offset of an entry, which many networks share
}

func (o *GeoIP) open(data []byte, old *geoDatabase) (*geoDatabase, error) {
	reader, err := maxminddb.OpenBytes(data)
	if err != nil {
		return nil, fmt.Errorf("it is not a whole, unpacked .mmdb file: %w", err)
	}
	db := &geoDatabase{Reader: reader}
	switch typ := strings.ToLower(reader.Metadata.DatabaseType); {
	case strings.Contains(typ, "city"), strings.Contains(typ, "enterprise"):
		db.kind, db.names = geoCity, []string{"country_code", "country", "region", "city", "latitude", "longitude", "timezone"}
	case strings.Contains(typ, "country"):
		db.kind, db.names = geoCountry, []string{"country_code", "country"}
	case strings.Contains(typ, "asn"), strings.Contains(typ, "isp"):
		db.kind, db.names = geoASN, []string{"asn", "organization"}
	default:
		return nil, fmt.Errorf("its type is %q, and not City, Country or ASN", reader.Metadata.DatabaseType)
	}
	if old != nil && old.kind != db.kind {
		return nil, fmt.Errorf("its type has changed from %s to %s", old.kind, db.kind)
	}
	db.names = prefixedNames(o.Prefix, db.names)
	return db, nil
}

type geoPlace struct {
	Code  string `maxminddb:"iso_code"`
	Names struct {
		English string `maxminddb:"en"`
	} `maxminddb:"names"`
}

type geoEntry struct {
	Country      geoPlace   `maxminddb:"country"`
	Subdivisions []geoPlace `maxminddb:"subdivisions"`
	City         geoPlace   `maxminddb:"city"`
	Location     struct {
		Latitude  *float64 `maxminddb:"latitude"`
		Longitude *float64 `maxminddb:"longitude"`
		TimeZone  string   `maxminddb:"time_zone"`
	} `maxminddb:"location"`
	ASN          int64  `maxminddb:"autonomous_system_number"`
	Organization string `maxminddb:"autonomous_system_organization"`
}

func (e *geoEntry) values(kind geoKind) []record.Value {
	var asn, region, latitude, longitude record.Value
	if e.ASN != 0 {
		asn = record.Int(e.ASN)
	}
	if kind == geoASN {
		return []record.Value{asn, record.Text(e.Organization)}
	}
	if len(e.Subdivisions) > 0 {
		region = record.Text(e.Subdivisions[0].Names.English)
	}
	if at := e.Location; at.Latitude != nil && at.Longitude != nil {
		latitude, longitude = record.Float(*at.Latitude), record.Float(*at.Longitude)
	}
	return []record.Value{
		record.Text(e.Country.Code), record.Text(e.Country.Names.English),
		region, record.Text(e.City.Names.English), latitude, longitude, record.Text(e.Location.TimeZone),
	}
}

// fields returns what is known of an address, if text is one.
func (db *geoDatabase) fields(text string) ([]record.Field, error) {
	address, ok := parseAddress(text)
	if !ok || address.Is6() && db.Metadata.IPVersion == 4 {
		return nil, nil
	}
	result := db.Lookup(address)
	if !result.Found() {
		return nil, result.Err()
	}
	if fields, ok := db.cache.get(result.Offset()); ok {
		return fields, nil
	}
	var entry geoEntry
	if err := result.Decode(&entry); err != nil {
		return nil, err
	}
	fields := knownFields(db.names, entry.values(db.kind)[:len(db.names)]...)
	db.cache.put(result.Offset(), fields)
	return fields, nil
}

// parseAddress takes an address as logs have it: with a port, with a zone, or
// as the first of X-Forwarded-For.
func parseAddress(text string) (netip.Addr, bool) {
	text, _, _ = strings.Cut(text, ",")
	text = strings.TrimSpace(text)
	if inner, ok := strings.CutPrefix(text, "["); ok {
		text, _, _ = strings.Cut(inner, "]")
	} else if strings.Count(text, ":") == 1 {
		text, _, _ = strings.Cut(text, ":")
	}
	text, _, _ = strings.Cut(text, "%")
	// A dash or a host's name is common, and ParseAddr would allocate its error.
	if !strings.Contains(text, ":") && (text == "" || strings.Trim(text, "0123456789.") != "") {
		return netip.Addr{}, false
	}
	address, err := netip.ParseAddr(text)
	return address.Unmap(), err == nil
}

type geoStep struct {
	database *reloaded[geoDatabase]
	address  *component.Ref
}

func (s geoStep) Process(in []*record.Record, out *component.Output) {
	db := s.database.get(time.Now())
	for _, r := range in {
		if fields, err := db.fields(s.address.Get(r).Text()); err != nil {
			out.Fail(r, fmt.Errorf("the database is damaged: %w", err))
		} else {
			out.Keep(enriched(r, fields, out.Arena))
		}
	}
}
