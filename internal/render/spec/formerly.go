package spec

import "cmp"

// FormerName is an earlier name of a Federation.
type FormerName struct {
	Name      string `json:"name" doc:"Default: today's name."`
	Namespace string `json:"namespace" doc:"Where its record was. Default: today's namespace."`
}

func (f *Federation) validateFormerly(c *checker) {
	for i, former := range f.Spec.Formerly {
		at := Field{"spec", "formerly"}.Item(i)
		if c.Broken(at...) {
			continue
		}
		if former.Name != "" {
			c.reject(at.Key("name"), "name", CheckFederationName(former.Name))
		}
		c.reject(at.Key("namespace"), "namespace", CheckNamespace(former.Namespace))
		if cmp.Or(former.Name, f.Metadata.Name) == f.Metadata.Name && cmp.Or(former.Namespace, f.Metadata.Namespace) == f.Metadata.Namespace {
			c.fail(at, "give the name or the namespace that it had before", "%s is the Federation's name of today", at)
		}
	}
}

// FirstName returns the oldest name, by which ties are settled so that a rename moves nothing. That of nil is "".
func (f *Federation) FirstName() string {
	if f == nil {
		return ""
	}
	if len(f.Spec.Formerly) == 0 {
		return f.Metadata.Name
	}
	return cmp.Or(f.Spec.Formerly[0].Name, f.Metadata.Name)
}

// LastName returns the latest name that differs from today's, or else today's.
func (f *Federation) LastName() string {
	name := f.Metadata.Name
	for _, former := range f.Spec.Formerly {
		if former.Name != "" && former.Name != f.Metadata.Name {
			name = former.Name
		}
	}
	return name
}

// FirstName returns the oldest name, by which ties are settled so that a rename moves nothing.
func (cluster *Cluster) FirstName() string {
	if len(cluster.Spec.Formerly) == 0 {
		return cluster.Metadata.Name
	}
	return cluster.Spec.Formerly[0]
}
