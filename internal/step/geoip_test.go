package step

import (
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"
)

// geoTestFile makes up a database in which the networks for documentation have one entry.
func geoTestFile(t testing.TB, typ string, entry mmdbtype.Map) string {
	t.Helper()
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: typ, IncludeReservedNetworks: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, cidr := range []string{"192.0.2.0/24", "2001:db8::/32"} {
		_, network, _ := net.ParseCIDR(cidr)
		if err := tree.Insert(network, entry); err != nil {
			t.Fatal(err)
		}
	}
	var data strings.Builder
	if _, err := tree.WriteTo(&data); err != nil {
		t.Fatal(err)
	}
	return reducerFile(t, "test.mmdb", data.String())
}

func geoTestCity(name string) mmdbtype.Map {
	place := func(code, name string) mmdbtype.Map {
		return mmdbtype.Map{"iso_code": mmdbtype.String(code), "names": mmdbtype.Map{"en": mmdbtype.String(name)}}
	}
	return mmdbtype.Map{
		"country": place("XA", "Aland"), "subdivisions": mmdbtype.Slice{place("N", "North")}, "city": place("", name),
		"location": mmdbtype.Map{"latitude": mmdbtype.Float64(0), "longitude": mmdbtype.Float64(-1.5)},
	}
}

func TestGeoIP(t *testing.T) {
	newReducer(t, "json", "geoip "+geoTestFile(t, "Test-City", geoTestCity("Aville"))).feed(`{"clientip":"192.0.2.1"}`).
		expect(`{"clientip":"192.0.2.1","geo_country_code":"XA","geo_country":"Aland","geo_region":"North","geo_city":"Aville","geo_latitude":0.0,"geo_longitude":-1.5}`)
	newReducer(t, "geoip {field: message, database: "+geoTestFile(t, "Test-Country", geoTestCity("Aville"))+"}").feed("192.0.2.1").
		expect(`{"message":"192.0.2.1","geo_country_code":"XA","geo_country":"Aland"}`)

	asn := geoTestFile(t, "Test-ASN", mmdbtype.Map{"autonomous_system_number": mmdbtype.Uint32(64500)})
	d := newReducer(t, "geoip {field: message, prefix: '', database: "+asn+"}")
	for _, known := range []string{"192.0.2.1:80", "2001:db8::1", "[2001:db8::1]:443", "::ffff:192.0.2.1", "192.0.2.1, 10.0.0.1"} {
		d.feed(known).expect(`{"message":"` + known + `","asn":64500}`)
	}
	for _, unknown := range []string{"10.0.0.1", "-", "", "example.com", "1.2.3"} {
		d.feed(unknown).expect(`{"message":"` + unknown + `"}`)
	}
	d.expectNoAllocation("192.0.2.1", "10.0.0.1", "-")
	reducerRefuses(t, "not a whole, unpacked .mmdb file", "json", "geoip "+reducerFile(t, "x.mmdb", "text"))
	reducerRefuses(t, "not City, Country or ASN", "json", "geoip "+geoTestFile(t, "Test-Domain", geoTestCity("")))
}

func TestGeoIPFollowsItsFile(t *testing.T) {
	file := geoTestFile(t, "Test-City", geoTestCity("Aville"))
	d, now := newReducer(t, "geoip {field: message, database: "+file+"}"), time.Now()
	for _, next := range []string{geoTestFile(t, "Test-City", geoTestCity("Bville")), geoTestFile(t, "Test-ASN", geoTestCity("Cville"))} {
		d.feed("192.0.2.1").take()
		if err := os.Rename(next, file); err != nil {
			t.Fatal(err)
		}
		now = now.Add(time.Hour)
		d.steps[0].(geoStep).database.get(now)
		if got := d.feed("192.0.2.1").take(); !strings.Contains(got, "Bville") {
			t.Errorf("got %s, want Bville", got)
		}
	}
}
