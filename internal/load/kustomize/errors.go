package kustomize

import (
	"errors"
	"regexp"
)

// quotations are the ways in which the library's errors repeat its input, which
// may be a Secret's values, each with what to say instead.
var quotations = []struct {
	pattern *regexp.Regexp
	instead string
}{
	{regexp.MustCompile(`(?s)literal sources \[.*`), "one of a generator's literals is not KEY=VALUE"},
	{regexp.MustCompile(`(?s)(env source files: \[[^\]]*\]): .*?(invalid utf8|not a valid key).*`), "$1: a line is not KEY=VALUE in UTF-8"},
	{regexp.MustCompile("(?s) with config: `.*`"), ""},
	{regexp.MustCompile(`unknown anchor '[^']*' referenced`), "a value starts with *, which makes it an alias; put it in quotes"},
	{regexp.MustCompile(`\[patch: "(?:[^"\\]|\\.)*"\]`), "an inline patch"},
}

func withoutInput(err error) error {
	text := err.Error()
	for _, q := range quotations {
		text = q.pattern.ReplaceAllString(text, q.instead)
	}
	return errors.New(text)
}
