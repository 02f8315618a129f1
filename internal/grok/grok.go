// Package grok expands %{NAME:field} references from dictionaries of patterns.
package grok

import (
	"sluice/component"
	"sluice/internal/regex"
)

// CompileMatch compiles a Java pattern, which may hold grok references, for plain matching.
func CompileMatch(pattern string, _ component.Env) (*regex.Regexp, error) {
	return regex.Compile(pattern, regex.Java)
}
