package spec

import (
	"regexp"
)

var varName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)

// Vars are a Federation's variables with their defaults. A required one has nil.
type Vars map[string]*Scalar

func (v Vars) validate(c *checker, at Field) {
	for name := range v {
		if !varName.MatchString(name) {
			c.reject(at.Key(name), "variable name", []string{`use letters, digits, "_" and "-", and start with a letter or "_"`})
		}
	}
}

// Vars returns the variables that the document may use. Where there are none, ${vars.NAME} is plain text.
func (h *Header) Vars() Vars { return h.vars }

// shareVars lets a document use the Federation's variables. One made from another tool's object knows nothing of them.
func (s *Set) shareVars(with *Header) {
	if s.Federation != nil && !with.Translated() {
		with.vars = s.Federation.Spec.Vars
	}
}
