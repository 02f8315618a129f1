//go:build integration

package integration

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// intended names the difference that c shows, if docs/expression-language.md
// lists it. The subject and the arguments of c are known to agree.
func (c *elCase) intended() string {
	var (
		inputs       = c.inputs()
		ours, theirs = c.ours, c.theirs
		onlyWeFail   = ours.Error != "" && theirs.Error == ""
		onlyTheyFail = ours.Error == "" && theirs.Error != ""
		is           = func(names string) bool { return slices.Contains(strings.Fields(names), c.function) }
		weSay        = func(texts ...string) bool { return onlyWeFail && containsAny(ours.Error, texts...) }
		theySay      = func(texts ...string) bool { return onlyTheyFail && containsAny(theirs.Error, texts...) }
	)
	switch {
	case containsAny(c.Expression, `\'`, `\"`) && (strings.Contains(theirs.Value, "${") || theySay("Unexpected token", "Unrecognized token")):
		return "NiFi loses its place after escaped quotes"
	case is("template") && strings.Contains(c.Expression, "$${") && (strings.Contains(c.args[0].Expression[2:], "{") || strings.Count(c.Expression, "$${") > 1),
		is("template") && strings.Contains(c.args[0].Expression, "'}") && strings.Contains(theirs.Value, c.args[1].Expression[:6]):
		return "NiFi loses its place among dollars and braces"
	case weSay("at load: in the "), weSay("at load: ") && strings.Contains(ours.Error, "64-bit"):
		return "a constant that cannot work is an error at load"
	case onlyWeFail && slices.ContainsFunc(c.args, func(arg *elCase) bool { return arg.ours.Error != "" && strings.HasSuffix(ours.Error, arg.ours.Error) }),
		weSay("an argument is null") && is("replaceAll replaceFirst"),
		onlyWeFail && is("math") && c.args[0].ours.Value == "" && c.subject.ours.Error != "":
		return "an argument fails that NiFi did not need"
	case theySay("NullPointerException", "cannot be cast", "StringIndexOutOfBounds", "INSTANT to DECIMAL", "Unable to obtain Instant",
		"but expected to get INSTANT", "on the result of 'toNumber'"),
		theySay("Cannot implicitly convert") && inputs[0] == "" && strings.HasPrefix(c.Expression, "${literal("),
		is("jsonPathAdd") && inputs[1] == "$[1]" && theirs == elAnswer{}:
		return "NiFi fails where the meaning is plain"
	case ours.Error == "" && strings.Contains(ours.Value, "E") && closeTo(ours.Value, theirs.Value, 0) && len(ours.Value) < len(theirs.Value):
		return "a decimal prints in the fewest digits"
	case is("toDate") && ours.Error == "" && strings.Contains(ours.Value, " UTC -"):
		return "the calendar is Gregorian all the way back"
	case is("toDate") && weSay("cannot read"):
		return "a date must fit its pattern and exist"
	case strings.HasPrefix(c.function, "jsonPath") && weSay("expected the end"):
		return "JSON is strict"
	case strings.HasPrefix(c.function, "jsonPath") && strings.Contains(theirs.Value, "Infinity") && strings.Contains(inputs[0], "e999"):
		return "a JSON number out of range keeps its digits"
	case nifi2() && strings.Contains(c.Expression, "Empty(") && strings.Contains(fmt.Sprint(c.Expression, c.Attributes), "\u2003"),
		is("format formatInstant") && strings.Replace(theirs.Value, "+", "", 1) == ours.Value:
		return "white space and long years are as in NiFi 1"
	case is("jsonPathSet jsonPathAdd") && strings.Contains(inputs[1], "','"):
		return "an edit of several names touches those that are there"
	case is("base64Decode urlDecode") && !utf8.ValidString(ours.Value):
		return "bytes that are not UTF-8 are kept"
	case is("toUpper toLower") && strings.ContainsAny(inputs[0], "ßΣ"):
		return "case maps one character to one"
	case strings.Contains(strings.Join(inputs, ""), "😀") && (strings.Contains(theirs.Value, "\ufffd") || strings.HasSuffix(c.function, "Values") || is("anyDelineatedValue")):
		return "no character is cut in two"
	case is("math") && closeTo(ours.Value, theirs.Value, 1e-14) && slices.Contains(strings.Fields("cbrt exp log log10 sin tanh pow atan2 hypot"), inputs[1]):
		return "the last digit of a transcendental function"
	case strings.HasPrefix(c.function, "jsonPath") && !is("jsonPath") && strings.HasSuffix(inputs[1], "()"):
		return "a function's result cannot be edited"
	}
	return ""
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

func closeTo(a, b string, tolerance float64) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && math.Abs(x-y) <= tolerance*math.Abs(y)
}

var (
	pathScanBug   = regexp.MustCompile(`\.\.(\[\?|(\*|\[0\]).)`)
	pathScanCall  = regexp.MustCompile(`^\$\.\..*\.(\w+)\(([^()]*)\)$`)
	pathExistsAll = regexp.MustCompile(`[(! ]@\.\*(\)| &&| \|\|)`)
)

// intended names the difference that c shows, if docs/jsonpath.md lists it.
func (c pathCase) intended(ours, theirs elAnswer) string {
	call := pathScanCall.FindStringSubmatch(c.Path)
	switch {
	case containsAny(theirs.Error, "Could not determine value type", "ClassCastException"):
		return "a filter never fails on the type of a value"
	case strings.Contains(theirs.Error, "Target index:-1 larger than object count:1"):
		return "a list of one has a last item"
	case strings.HasSuffix(c.Path, ".max()") && strings.Contains(theirs.Value, "5e-324"):
		return "a maximum can be zero or less"
	case strings.Contains(c.Path, ".index(") && ours.Error != "" && theirs.Error == "":
		return "a function without an answer finds nothing"
	case pathScanBug.MatchString(c.Path):
		return "a deep scan finds each match once"
	case pathExistsAll.MatchString(c.Path):
		return "a list of no matches does not exist"
	case call != nil && (c.Document[0] == '[' || call[2] != "" || !containsAny(call[1], "sum", "min", "max", "avg", "stddev")):
		return "a function after a deep scan gets the matches"
	}
	return ""
}
