//go:build unix

package pipelinetest

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// verb is a command with the flags that its help lists.
type verb struct {
	name  string
	flags []string
}

var (
	verbInHelp = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	flagInHelp = regexp.MustCompile(`(?m)^  (?:-\w, |    )--([a-z-]+)`)
)

func (w *world) verbs() (verbs []verb) {
	for _, found := range verbInHelp.FindAllStringSubmatch(w.observe("--help", scenario{}).output, -1) {
		v := verb{name: found[1]}
		for _, flag := range flagInHelp.FindAllStringSubmatch(w.observe(v.name+" --help", scenario{}).output, -1) {
			v.flags = append(v.flags, flag[1])
		}
		verbs = append(verbs, v)
	}
	if len(verbs) == 0 || !slices.Contains(verbs[0].flags, "filename") {
		w.t.Fatalf("the help has another form than this test reads: %v", verbs)
	}
	return verbs
}

// trial is a flag of a verb, in one of the verb's modes. The mode is "" for the plain one.
type trial struct {
	verb       verb
	mode, flag string
}

func (tr trial) String() string { return words(tr.verb.name, tr.mode, "with --"+tr.flag) }

func (v verb) trials() (trials []trial) {
	for _, mode := range modes {
		modeFlag := flagOf(mode.flag)
		if mode.flag != "" && (!slices.Contains(v.flags, modeFlag) || !mode.has(v.name, "")) {
			continue
		}
		for _, flag := range v.flags {
			if flag != modeFlag {
				trials = append(trials, trial{v, mode.flag, flag})
			}
		}
	}
	return trials
}

func flagOf(argument string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(argument, "--"), "=")
	return name
}

func words(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

func among(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// scope chooses among the trials. Each field is a list of VERB or VERB:MODE, and without "only" all are meant.
type scope struct{ only, except string }

func (s scope) has(verb, mode string) bool {
	in := func(list string) bool { return among(list, verb) || among(list, verb+":"+flagOf(mode)) }
	return (s.only == "" || in(s.only)) && !in(s.except)
}

func TestEveryFlagIsHonouredOrRefused(t *testing.T) {
	type job struct {
		trial
		scenario scenario
	}
	jobs := map[string][]job{}
	used := map[any]bool{}
	for _, v := range newWorld(t).verbs() {
		for _, tr := range v.trials() {
			excuse := slices.IndexFunc(excuses, func(e excuse) bool { return e.covers(tr) })
			if excuse >= 0 {
				used[&excuses[excuse]] = true
				continue
			}
			known := false
			for i, s := range scenarios {
				if s.tries(tr.flag) && s.has(v.name, tr.mode) {
					known = true
					used[&scenarios[i]] = true
					scene := cmp.Or(s.scene, "release")
					jobs[scene] = append(jobs[scene], job{tr, s})
				}
			}
			if !known {
				t.Errorf("nothing shows what %s does; add a scenario", tr)
			}
		}
	}
	for i := range scenarios {
		if !used[&scenarios[i]] {
			t.Errorf("no verb has the scenario %+v", scenarios[i])
		}
	}
	for i := range excuses {
		if !used[&excuses[i]] {
			t.Errorf("no verb needs the excuse %+v", excuses[i])
		}
	}
	for _, scene := range slices.Sorted(maps.Keys(jobs)) {
		t.Run(scene, func(t *testing.T) {
			stage := newStage(t, scenes[scene])
			for _, j := range jobs[scene] {
				stage.try(j.trial, j.scenario)
			}
		})
	}
}

// try runs a command with a flag and without it, and fails unless the flag is refused or makes a difference.
func (s *stage) try(tr trial, sc scenario) {
	companions := sc.companions(tr)
	plain := words(tr.verb.name, cmp.Or(sc.arguments, arguments[tr.verb.name]), tr.mode, needs(tr, companions), companions)
	command := words(plain, sc.flag)
	start := time.Now()
	with := s.play(command, sc)
	if with.refuses(words(sc.flag, companions)) {
		return
	}
	if sc.endsWait {
		if with.code == 2 || time.Since(start) > time.Minute {
			s.t.Errorf("%s does not end the wait of %q; it printed:\n%s", sc.flag, plain, with.output)
		}
		return
	}
	without := s.play(plain, sc)
	switch {
	case sc.flag == control:
		if with.text() != without.text() {
			s.t.Errorf("two runs of %q differ, so any flag would seem to have an effect:\n%s", plain, with.beyond(without))
		}
	case sc.says != "":
		if !strings.Contains(with.text(), sc.says) || strings.Contains(without.text(), sc.says) {
			s.t.Errorf("%q must show %q, and only with %s; it printed:\n%s", command, sc.says, sc.flag, with.output)
		}
	case with.text() == without.text():
		s.t.Errorf("%q accepts %s and ignores it; it printed:\n%s", plain, sc.flag, with.output)
	case with.code == 2 && without.code != 2:
		s.t.Errorf("%q fails without naming %s:\n%s", command, sc.flag, with.output)
	}
}

func (sc scenario) tries(flag string) bool {
	return slices.ContainsFunc(strings.Fields(sc.flag), func(argument string) bool { return flagOf(argument) == flag })
}

// companions returns those of the scenario's other flags that the verb has, and the mode does not replace.
func (sc scenario) companions(tr trial) string {
	return words(slices.DeleteFunc(strings.Fields(sc.with), func(argument string) bool {
		name := flagOf(argument)
		noOwnFile := tr.mode == appsMode || tr.verb.name == "init"
		return !slices.Contains(tr.verb.flags, name) || name == flagOf(tr.mode) || argument == ownFile && noOwnFile
	})...)
}

// needs returns the flags without which a verb does not run, less those that the trial gives itself.
func needs(tr trial, companions string) string {
	return words(slices.DeleteFunc(strings.Fields(required[tr.verb.name]), func(argument string) bool {
		return strings.Contains(companions, "--"+flagOf(argument)+"=") || flagOf(argument) == tr.flag
	})...)
}

// excuse says why some trials are not run.
type excuse struct {
	scope
	flags string
	// Either test names the end-to-end test that shows the effect, or reason says why there is none.
	test, reason string
}

func (e excuse) covers(tr trial) bool {
	return e.has(tr.verb.name, tr.mode) && among(e.flags, tr.flag)
}

func TestTheEndToEndTestsThatExcuseAFlagUseIt(t *testing.T) {
	paths, err := filepath.Glob("../e2e/*_test.go")
	must(t, err)
	var source strings.Builder
	for _, path := range paths {
		content, err := os.ReadFile(path)
		must(t, err)
		source.Write(content)
	}
	for _, e := range excuses {
		if e.test == "" {
			continue
		}
		_, rest, _ := strings.Cut(source.String(), "\nfunc "+e.test+"(")
		body, _, _ := strings.Cut(rest, "\n}\n")
		for flag := range strings.FieldsSeq(e.flags) {
			if !regexp.MustCompile(`"--?` + flag + `["=]`).MatchString(body) {
				t.Errorf("there is no end-to-end test %s that uses --%s", e.test, flag)
			}
		}
	}
}
