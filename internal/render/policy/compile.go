// Package policy runs Rego rules on objects, and translates Policies into what
// an API server enforces.
package policy

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// Source is the Rego of one Policy, as it was read.
type Source struct {
	Files []File
	// Problems are the mistakes in finding the files.
	Problems []manifest.Problem
}

// File is a Rego file's text, or why it could not be read.
type File struct {
	Path, Text string
	Err        error
}

// ruleName is Conftest's convention. An exception names a rule by its suffix.
var ruleName = regexp.MustCompile(`^(deny|violation|warn)((?:_[a-zA-Z0-9]+)*)$`)

// The packages that have rules. Package cluster is compiled under another name, so that data.cluster stays the cluster.
const mainPackage, totalsPackage = "data.main", "data.cluster_totals"

// Rules are the compiled Rego of one Policy. They are safe for concurrent use.
type Rules struct {
	// ReadsCluster is whether a verdict can depend on data.cluster.
	ReadsCluster bool

	// rules are those of package main, and totals those of package cluster.
	rules, totals []rule
}

// rule is every definition of one name in a package.
type rule struct {
	name   string
	origin manifest.Origin // of the first
	query  rego.PreparedEvalQuery
}

// Compile compiles a Policy's rules. It returns nil once it has added an error.
func Compile(document *spec.Policy, source Source, problems *manifest.Problems) *Rules {
	var found manifest.Problems
	rules := compile(document, source, &found)
	for _, problem := range found.Errors() {
		rules = nil
		problems.Add(problem)
	}
	return rules
}

func compile(document *spec.Policy, source Source, problems *manifest.Problems) *Rules {
	for _, problem := range source.Problems {
		problems.Add(problem)
	}
	var files []string
	modules := map[string]*ast.Module{}
	for _, file := range source.Files {
		files = append(files, file.Path)
		var err error
		if modules[file.Path], err = parse(file); err != nil {
			reportCompileError(document, manifest.Origin{File: file.Path}, err, problems)
		} else if module := modules[file.Path]; module.Package.Path.String() == "data.cluster" {
			module.Package.Path = ast.MustParseRef(totalsPackage)
		}
	}
	if problems.Err() != nil {
		return nil
	}
	capabilities := ast.CapabilitiesForThisVersion()
	capabilities.AllowNet = []string{}
	capabilities.Builtins = slices.DeleteFunc(slices.Clone(capabilities.Builtins), impure)
	capabilities.Features = append(slices.Clone(capabilities.Features), ast.FeatureRegoV1Import)
	compiler := ast.NewCompiler().WithCapabilities(capabilities)
	if compiler.Compile(modules); compiler.Failed() {
		reportCompileError(document, document.At("spec", "rego"), compiler.Errors, problems)
		return nil
	}

	rules := &Rules{}
	for _, file := range files {
		module := compiler.Modules[file]
		rules.ReadsCluster = rules.ReadsCluster || readsCluster(module)
		if module.Package.Path[1].Equal(ast.StringTerm("cluster")) {
			problems.Errorf(manifest.Origin{File: file, Line: module.Package.Location.Row},
				"%s: data.cluster is the cluster, so this package needs another name", document)
		}
		switch module.Package.Path.String() {
		case mainPackage:
			rules.rules = addRules(rules.rules, document, compiler, file, problems)
		case totalsPackage:
			rules.totals = addRules(rules.totals, document, compiler, file, problems)
		}
	}
	if len(rules.rules)+len(rules.totals) == 0 {
		problems.Add(document.Problem(spec.Field{"spec", "rego"}, "other packages are only libraries, so nothing would be checked",
			": package main has no deny, violation or warn rule in %s, and nor has package cluster", spec.FirstFew(files, 3)))
	}
	return rules
}

// addRules adds those of a file whose names are new to its package.
func addRules(rules []rule, document *spec.Policy, compiler *ast.Compiler, file string, problems *manifest.Problems) []rule {
	module := compiler.Modules[file]
	for _, definition := range module.Rules {
		name := definition.Head.Ref()[0].String()
		if !ruleName.MatchString(name) || len(definition.Head.Args) > 0 || slices.ContainsFunc(rules, func(r rule) bool { return r.name == name }) {
			continue
		}
		r := rule{name: name, origin: manifest.Origin{File: file, Line: definition.Location.Row}}
		var err error
		if r.query, err = prepare(compiler, module.Package.Path.String(), name); err != nil {
			reportCompileError(document, r.origin, err, problems)
		}
		rules = append(rules, r)
	}
	return rules
}

// prepare builds the query for a rule's results, which has none if an exception names the rule.
func prepare(compiler *ast.Compiler, inPackage, name string) (rego.PreparedEvalQuery, error) {
	const given = " with input as input.object with data.cluster as input.cluster with data.conftest.file as input.file"
	query := "results := " + inPackage + "." + name + given
	if len(compiler.GetRules(ast.MustParseRef(inPackage+".exception"))) > 0 {
		suffix := strings.TrimPrefix(ruleName.FindStringSubmatch(name)[2], "_")
		query = fmt.Sprintf("excepted := [1 | %s.exception[_][_] == %q]%s; count(excepted) == 0; %s", inPackage, suffix, given, query)
	}
	return rego.New(rego.Compiler(compiler), rego.Query(query), rego.StrictBuiltinErrors(true)).PrepareForEval(context.Background())
}

// parse takes a file for Rego v0 only if it is not valid v1.
func parse(file File) (*ast.Module, error) {
	if file.Err != nil {
		return nil, file.Err
	}
	options := ast.ParserOptions{RegoVersion: ast.RegoV1, ProcessAnnotation: true}
	module, err := ast.ParseModuleWithOpts(file.Path, file.Text, options)
	if err == nil {
		return module, nil
	}
	options.RegoVersion = ast.RegoV0
	if old, oldErr := ast.ParseModuleWithOpts(file.Path, file.Text, options); oldErr == nil && !misreadsKeywords(old) {
		return old, nil
	}
	return nil, err
}

// misreadsKeywords finds v1 that v0 happens to parse: there, `deny if {…}` can
// pass for two rules, one of them called "if".
func misreadsKeywords(module *ast.Module) bool {
	return slices.ContainsFunc(module.Rules, func(r *ast.Rule) bool {
		name := r.Head.Ref()[0].String()
		return name == "if" || name == "contains"
	})
}

// impure reports whether a built-in can use the network, the environment, the clock or chance.
func impure(builtin *ast.Builtin) bool {
	return builtin.Nondeterministic || strings.HasPrefix(builtin.Name, "crypto.x509.parse_and_verify_certificates")
}

// readsCluster errs towards yes: data itself, or data[key], may lead to data.cluster.
func readsCluster(module *ast.Module) (reads bool) {
	ast.WalkRefs(module, func(ref ast.Ref) bool {
		if ref[0].Equal(ast.DefaultRootDocument) {
			reads = reads || len(ref) == 1 || !ref[1].IsGround() || ref[1].Equal(ast.StringTerm("cluster"))
		}
		return false
	})
	return reads
}

func reportCompileError(document *spec.Policy, fallback manifest.Origin, err error, problems *manifest.Problems) {
	list, ok := errors.AsType[ast.Errors](err)
	if !ok {
		list = ast.Errors{{Message: err.Error()}}
	}
	for _, e := range list {
		problem := manifest.Problem{Origin: fallback, Message: fmt.Sprintf("%s: the Rego does not compile: %s", document, e.Message)}
		if e.Location != nil && e.Location.File != "" {
			problem.Origin = manifest.Origin{File: e.Location.File, Line: e.Location.Row}
		}
		if builtin := ast.BuiltinMap[strings.TrimPrefix(e.Message, "undefined function ")]; builtin != nil && impure(builtin) {
			problem.Message = fmt.Sprintf("%s: rules cannot call %s", document, builtin.Name)
			problem.Hint = "they run without the network, the environment, the clock or chance; pass facts in a Cluster's spec.values"
		}
		problems.Add(problem)
	}
}
