package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/placement"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// standIn is the value of a required variable where a command can do without the real one.
const standIn = "unset"

// Settings are what the command line and the clusters say of the Federation's variables.
type Settings struct {
	Set   map[string]string // --set
	Unset []string          // --unset
	// Stored has an entry for each cluster that was asked for its variables. It is nil offline.
	Stored map[string]Stored
	// Elsewhere holds the variables of another version of the files. Setting one of those is no mistake.
	Elsewhere map[string]string
	// Lenient does without required variables.
	Lenient bool
}

// Stored is what a cluster says of the variables.
type Stored struct {
	// Found is what its record has. Values is what it is meant to have, and From says why, where that differs.
	Found, Values, From map[string]string
	// Vacant is set if the cluster has no record.
	Vacant bool
	// Doubtful is set if such a cluster cannot be given values, and fails if it gets objects.
	Doubtful bool
	// Unknown is set if it did not answer, and is to be shown with the defaults.
	Unknown bool
	// Final is set if --set and --unset have reached it before, and are not to be repeated.
	Final bool
}

// CheckSettings adds a problem for each --set and --unset that the Federation does not allow.
func CheckSettings(federation *spec.Federation, settings Settings, problems *manifest.Problems) {
	var declared spec.Vars
	var origin manifest.Origin
	if federation != nil {
		declared, origin = federation.Vars(), federation.At("spec", "vars")
	}
	isDeclared := func(flag, name string) bool {
		_, ok := declared[name]
		if _, elsewhere := settings.Elsewhere[name]; !ok && !elsewhere {
			problems.Add(manifest.Problem{
				Origin: origin, Message: fmt.Sprintf("%s: the variable %q is not declared", flag, name), Hint: undeclaredHint(name, declared),
			})
		}
		return ok
	}
	for _, name := range settings.Unset {
		isDeclared("--unset", name)
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Set)) {
		if !isDeclared("--set", name) {
			continue
		}
		if _, err := typed(settings.Set[name], declared[name]); err != nil {
			problems.Add(manifest.Problem{Origin: federation.At("spec", "vars", name), Message: fmt.Sprintf("--set %s: %v", name, err)})
		}
	}
}

// AllowedBy returns the settings without those for which [CheckSettings] would add a problem.
func (s Settings) AllowedBy(federation *spec.Federation) Settings {
	var declared spec.Vars
	if federation != nil {
		declared = federation.Vars()
	}
	isUndeclared := func(name string) bool {
		_, ok := declared[name]
		return !ok
	}
	s.Set, s.Unset = maps.Clone(s.Set), slices.DeleteFunc(slices.Clone(s.Unset), isUndeclared)
	maps.DeleteFunc(s.Set, func(name, text string) bool {
		_, err := typed(text, declared[name])
		return isUndeclared(name) || err != nil
	})
	return s
}

func undeclaredHint(name string, declared spec.Vars) string {
	return cmp.Or(manifest.DidYouMean(name, slices.Collect(maps.Keys(declared))), "declare it in the Federation's spec.vars")
}

// typed gives a text the type of a variable's default.
func typed(text string, fallback *spec.Scalar) (any, error) {
	if fallback == nil {
		if text == "" {
			return text, errors.New("the variable is required, so it cannot be empty")
		}
		return text, nil
	}
	switch (*fallback).(type) {
	case bool:
		if text != "true" && text != "false" {
			return text, fmt.Errorf("%q is neither true nor false, and the default is a boolean", text)
		}
		return text == "true", nil
	case int64, float64:
		// JSON has no NaN, no hexadecimal and no leading zero.
		fraction, err := strconv.ParseFloat(text, 64)
		if err != nil || !json.Valid([]byte(text)) {
			return text, fmt.Errorf("%q is not a number, and the default is one; for any text, put the default in quotes", text)
		}
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
			return whole, nil
		}
		return fraction, nil
	}
	return text, nil
}

// assignment is the variables on one cluster.
type assignment struct {
	fleet.Vars
	variables map[string]placement.Variable
	// missing are the required variables without a value, and misfits the stored values of the wrong type.
	missing, misfits []manifest.Problem
}

func assign(federation *spec.Federation, settings Settings, stored Stored) *assignment {
	a := &assignment{variables: map[string]placement.Variable{}}
	a.Vars = fleet.Vars{Found: stored.Found, Set: map[string]string{}, Values: map[string]string{}}
	maps.Copy(a.Set, stored.Values)
	if stored.Final {
		settings.Set, settings.Unset = nil, nil
	}
	maps.Copy(a.Set, settings.Set)
	a.Given = slices.Concat(slices.Sorted(maps.Keys(settings.Set)), settings.Unset)
	for _, name := range settings.Unset {
		delete(a.Set, name)
	}
	for _, name := range slices.Sorted(maps.Keys(federation.Vars())) {
		fallback, field := federation.Vars()[name], spec.Field{"spec", "vars", name}
		text, isSet := a.Set[name]
		_, isGiven := settings.Set[name]
		variable := placement.Variable{Text: text}
		switch {
		case isGiven:
			variable.Value, _ = typed(text, fallback) // CheckSettings reports it
			variable.From = "from --set"
		case isSet:
			var err error
			if variable.Value, err = typed(text, fallback); err != nil {
				a.misfits = append(a.misfits, federation.Problem(field, fmt.Sprintf("pass --set %[1]s=VALUE or --unset %[1]s", name),
					": the stored value of the variable %q does not fit: %v", name, err))
			}
			variable.From = cmp.Or(stored.From[name], "stored on the cluster by an earlier --set")
		case fallback != nil:
			variable = placement.Variable{Value: *fallback, Text: textOf(*fallback), From: at("the default", federation.At(field...))}
		default:
			variable = placement.Variable{
				Value: standIn, Text: standIn, Missing: true,
				From: at("a stand-in, since it is required and not set", federation.At(field...)),
			}
			a.missing = append(a.missing, federation.Problem(field, fmt.Sprintf("pass --set %s=VALUE", name),
				": the variable %q is required, and has no value", name))
		}
		if a.variables[name] = variable; !variable.Missing {
			a.Values[name] = variable.Text
		}
	}
	return a
}

// Assign gives each cluster its variables. It comes before Builds.
func (e *Evaluation) Assign(settings Settings) {
	federation := e.set.Federation
	if federation == nil || len(federation.Vars()) == 0 {
		return
	}
	e.assignments, e.lenient = map[*placement.Destination]*assignment{}, settings.Lenient
	plain := assign(federation, settings, Stored{})
	if settings.Stored == nil && !settings.Lenient {
		for _, problem := range plain.missing {
			e.problems.Add(problem)
		}
	}
	// The model stands for the clusters that were not read.
	var model *assignment
	for _, cluster := range e.inventory.Clusters {
		if stored, asked := settings.Stored[cluster.Name()]; asked {
			a := assign(federation, settings, stored)
			if e.assignments[cluster] = a; model == nil && !stored.Unknown && len(a.missing)+len(a.misfits) == 0 {
				model = a
			}
		}
	}
	var found spec.ClusterProblems
	for _, cluster := range e.inventory.Clusters {
		stored, a := settings.Stored[cluster.Name()], e.assignments[cluster]
		switch {
		case a == nil:
			a = cmp.Or(model, plain)
			e.assignments[cluster] = a
		case settings.Lenient || stored.Unknown:
		case stored.Vacant && len(a.missing) > 0 && model != nil:
			// A cluster that gets no object has no record to keep a value in. checkVacant tells if this is one.
			a.variables, a.Values = model.variables, model.Values
			if !stored.Doubtful {
				e.vacant = append(e.vacant, cluster)
			}
		default:
			for _, problem := range slices.Concat(a.missing, a.misfits) {
				found.Add(problem, cluster.Name())
			}
		}
		cluster.Vars = a.variables
	}
	found.Report(e.problems)
}

// checkVacant reports the variables that are missing on clusters that get their first objects.
func (e *Evaluation) checkVacant() {
	var found spec.ClusterProblems
	for _, cluster := range e.vacant {
		if len(e.renderings[cluster].objects()) == 0 {
			continue
		}
		for _, problem := range e.assignments[cluster].missing {
			found.Add(problem, cluster.Name())
		}
	}
	found.Report(e.problems)
}

// Expand fills a cluster's variables and the Federation's into a string that stands at a field of the Federation.
func (r *Result) Expand(cluster, text string, at spec.Field) (string, error) {
	clusters, federation := r.evaluation.inventory.Clusters, r.evaluation.set.Federation
	i := slices.IndexFunc(clusters, func(c *placement.Destination) bool { return c.Name() == cluster })
	if i < 0 || federation == nil {
		return "", fmt.Errorf("no Federation has the cluster %q", cluster)
	}
	e := &expander{doc: &federation.Header, cluster: clusters[i]}
	expanded, _ := e.text(text, at)
	var problems manifest.Problems
	for _, problem := range e.problems {
		problems.Add(problem)
	}
	return expanded, problems.Err()
}
