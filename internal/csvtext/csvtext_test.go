package csvtext

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sluice/record"
)

func TestFindHeader(t *testing.T) {
	check := func(text, want string) {
		t.Helper()
		h, _ := FindHeader(text, true)
		if got := fmt.Sprintf("%s then %q", strings.Join(h.Names(), "+"), text[h.End:]); got != want {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
	check("a,b\r\n1,2", `a+b then "1,2"`)
	check("a;b\n1,5;2\n2,5;3\n", `a+b then "1,5;2\n2,5;3\n"`)
	check("sep=|\na,x|b\n1|2", `a,x+b then "1|2"`)
	check("Report\n\n,,\n a\t\"b\"\n1\t2", `a+b then "1\t2"`)
	check("Report,,\nMade on Monday, by hand\n\na,b,c\nx,y,z\n", `a+b+c then "x,y,z\n"`)
	check("a,b\n1,2,3\n4,5,6\n", `a+b then "1,2,3\n4,5,6\n"`)
	check("a,b\nx,y,\nz,w,\n", `a+b then "x,y,\nz,w,\n"`)
	check(",a,a\n1,2,3", `column_1+a+a_2 then "1,2,3"`)
	check("user\nann,1\nbob,2\n", `user then "ann,1\nbob,2\n"`)
	check("1,2\n3,4\n", `column_1 then "1,2\n3,4\n"`)
	check("name,2025\nann,1\n", `name+2025 then "ann,1\n"`)
	check("a,b\nx,y, z\nv,w, u\n", `a+b then "x,y, z\nv,w, u\n"`)
	check("text\nx, y\nv, w\nok", `text then "x, y\nv, w\nok"`)
	check("ann,10.1.2.3\n", `column_1 then "ann,10.1.2.3\n"`)
	check("only\nx\n", `only then "x\n"`)
	if _, sure := FindHeader("Report\na,b\n", false); sure {
		t.Error("one row was enough to be sure")
	}
}

func TestStrayQuoteCostsOneRow(t *testing.T) {
	for _, text := range []string{"1,\"open\n2,\"x\"\n", "1,\"open\n2,x\n", "1,5\"inch\n2,\"x\n"} {
		if got := rowEnd(text, ',', true); got != strings.IndexByte(text, '\n') {
			t.Errorf("%q: the row ends at %d", text, got)
		}
	}
}

func TestReadsWhatTheStandardLibraryWrites(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", ",", `"`, "\n", "é", "x y"}
	for range 5000 {
		want := make([]string, 2+rng.IntN(3))
		for i := range want {
			for range rng.IntN(4) {
				want[i] += pieces[rng.IntN(len(pieces))]
			}
		}
		var text strings.Builder
		if err := csv.NewWriter(&text).WriteAll([][]string{want, {"next", `"`}}); err != nil {
			t.Fatal(err)
		}
		end := rowEnd(text.String(), ',', false)
		if got, err := Split(nil, text.String()[:max(end, 0)], ',', new(record.Arena)); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, %v", text.String(), got, err)
		}
		if early := rowEnd(text.String()[:end], ',', false); early >= 0 {
			t.Fatalf("%q: the row ended early, at %d", text.String(), early)
		}
	}
}
