// Package suggest words the end of an error about a name that does not exist.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const maxListed = 40

// Hint returns `; did you mean "x"?` if one of known is close to name, else a
// list of them if they are few, else "".
func Hint(name string, known []string) string {
	// A third of the letters may differ, or two in a short name.
	best, limit := "", max(len(name)/3, min(2, (len(name)-1)/2))+1
	for _, k := range known {
		if d := distance(strings.ToLower(name), strings.ToLower(k)); d < limit {
			best, limit = k, d
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("; did you mean %q?", best)
	case len(known) == 0 || len(known) > maxListed:
		return ""
	default:
		return "; the choices are " + strings.Join(known, ", ")
	}
}

// distance counts edits, and takes one swapped pair of letters as one.
func distance(a, b string) int {
	for i := 1; i < len(a) && len(a) == len(b); i++ {
		if a != b && a[:i-1]+a[i:i+1]+a[i-1:i]+a[i+1:] == b {
			return 1
		}
	}
	return levenshtein.ComputeDistance(a, b)
}
