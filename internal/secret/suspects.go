package secret

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

var (
	passwordKey = regexp.MustCompile(`(?i)passw(or)?ds?$|passphrase|pwd$|tokens?$|credentials?$|authorization$|` +
		`(api|secret|access|private|license)_?key$|[a-z_]secret$|(^|[._-])(pass|pw)$|(?-i:[a-z]Pass$)`)
	namingKey = regexp.MustCompile(`(?i)^existing|pullsecret|tlssecret`)
	// hasLogin finds a password in an address, an argument, a header or a configuration file. What follows "$" or "{" is a reference.
	hasLogin = regexp.MustCompile(`://[^/\s:]*:[^/\s]+@|-----BEGIN [A-Z ]*PRIVATE KEY|\bBearer [\w.~+/-]{8}|` +
		`(?i:passw(or)?d|pwd|token|secret|api[_-]?key)["']?[ \t]*[=:][ \t]*["']?[^\s"'${]`)
)

// OnlyNames reports whether a key is that of a value which says where a secret is.
func OnlyNames(key string) bool { return namingKey.MatchString(key) }

// IsPasswordKey reports whether a key is one under which people keep a password.
func IsPasswordKey(key string) bool { return passwordKey.MatchString(key) && !OnlyNames(key) }

// LooksLikePassword judges a value of which it is not known where it came from, by its key and its form.
func LooksLikePassword(key, value string) bool {
	return IsPasswordKey(key) || hasLogin.MatchString(value)
}

// Suspects returns the fields of a live object that look like a password, or hold one of the values of some
// Secrets. What a person has typed into a cluster carries no mark.
func Suspects(content map[string]any, secrets []string) []manifest.Path {
	// A short value, such as a user's name, is also a part of many harmless texts.
	const shortestWhole, shortestPart = 4, 10
	return suspectsIn(nil, "", content, func(key, text string) bool {
		return LooksLikePassword(key, text) || slices.ContainsFunc(secrets, func(value string) bool {
			return len(value) >= shortestWhole && text == value || len(value) >= shortestPart && strings.Contains(text, value)
		})
	})
}

// HideSuspects masks what looks like a password in a live object that someone else has written, unless the files have it too.
func HideSuspects(live, wanted map[string]any) map[string]any {
	inFiles := scalarsIn(wanted)
	paths := suspectsIn(nil, "", live, func(key, text string) bool {
		return LooksLikePassword(key, text) && !slices.Contains(inFiles, text) && !strings.Contains(text, hidden)
	})
	return rewrite(live, paths, func(manifest.Path, any) any { return hidden + beforeSuffix })
}

func suspectsIn(at manifest.Path, key string, value any, isSuspect func(key, text string) bool) (paths []manifest.Path) {
	switch value := value.(type) {
	case map[string]any:
		for inner, field := range value {
			name := inner
			if variable, isVariable := value["name"].(string); isVariable && inner == "value" {
				name = variable
			}
			// Names identify the object, and the items of its lists.
			if inner != "name" && inner != "namespace" && inner != "managedFields" {
				paths = append(paths, suspectsIn(below(at, manifest.Segment(inner)), name, field, isSuspect)...)
			}
		}
	case []any:
		for i, item := range value {
			paths = append(paths, suspectsIn(below(at, index(i)), key, item, isSuspect)...)
		}
	case string:
		if value != "" && isSuspect(key, value) {
			return []manifest.Path{at}
		}
	}
	return paths
}
