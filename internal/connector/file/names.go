package file

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"sluice/internal/codec"
)

// This file knows what rotated files are called. Names only say where to look:
// whether two files are one stream is always settled by inode or by content.

var (
	rotationSuffix = regexp.MustCompile(`[._-]\d[\d._:T-]*$`)
	digits         = regexp.MustCompile(`\d+`)

	// Read as text, these would fill the outputs with noise.
	unreadablePacking = map[string]bool{".bz2": true, ".xz": true, ".lz4": true, ".lzo": true, ".snappy": true, ".zip": true, ".7z": true, ".tgz": true}
)

func isUnreadable(path string) bool { return unreadablePacking[strings.ToLower(filepath.Ext(path))] }

// unpackedName turns app.log.2.gz into app.log.2.
func unpackedName(path string) string {
	if codec.CompressionOf(path) != nil {
		return strings.TrimSuffix(path, filepath.Ext(path))
	}
	return path
}

// unrotated turns app.log.2.gz and app.log-20260101 into app.log.
func unrotated(path string) string {
	path = unpackedName(path)
	if last := path[len(path)-1]; last < '0' || last > '9' {
		return path
	}
	dir, name := filepath.Split(path)
	return dir + rotationSuffix.ReplaceAllString(name, "")
}

// rotationNumber turns app.log.2.gz into 2. It is 0 for a name with no such number, or a date.
func rotationNumber(path string) int {
	digits := strings.TrimPrefix(filepath.Ext(unpackedName(path)), ".")
	if n, err := strconv.Atoi(digits); err == nil && len(digits) <= 4 {
		return n
	}
	return 0
}

// stem turns /logs/app.log.2 into /logs/app, which every rotated name starts with.
func stem(path string) string {
	path = unrotated(path)
	return strings.TrimSuffix(path, filepath.Ext(path))
}

func isSeparator(c byte) bool { return c == '.' || c == '-' || c == '_' }

// rotatedFrom reports whether name could be a rotated copy of the file called
// home, as app.log.1, app.log.old and app-2026-01-01.log are of app.log.
func rotatedFrom(name, home string) bool {
	if rest, ok := strings.CutPrefix(name, home); ok {
		return len(rest) > 1 && isSeparator(rest[0])
	}
	ext := filepath.Ext(home)
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(home, ext))
	return ok && strings.HasSuffix(rest, ext) && rotationSuffix.FindString(strings.TrimSuffix(rest, ext))+ext == rest
}

// numberedFrom is the strictest form of rotatedFrom: home, and then a number or a date.
func numberedFrom(name, home string) bool {
	rest, ok := strings.CutPrefix(unpackedName(name), home)
	return ok && rest != "" && rotationSuffix.FindString(rest) == rest
}

// sameScheme reports whether two names differ only in their numbers and packing.
func sameScheme(a, b string) bool {
	return digits.ReplaceAllString(unpackedName(a), "0") == digits.ReplaceAllString(unpackedName(b), "0")
}
