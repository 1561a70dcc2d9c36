package manifest_test

import (
	"errors"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

func TestProblemsAreOrderedAndDistinct(t *testing.T) {
	var problems manifest.Problems
	problems.Warnf(manifest.Origin{File: "a.yaml"}, "odd")
	if err := problems.Err(); err != nil || len(problems.Warnings()) != 1 {
		t.Fatalf("after a warning: error %v, warnings %v", err, problems.Warnings())
	}
	problems.Errorf(manifest.Origin{File: "a.yaml", Line: 10}, "late")
	problems.Add(manifest.Problem{Origin: manifest.Origin{File: "a.yaml", Line: 9}, Message: "early", Hint: "fix it"})
	problems.Errorf(manifest.Origin{File: "a.yaml", Line: 10}, "late")
	problems.Errorf(manifest.Origin{}, "nowhere")

	invalid, ok := errors.AsType[*manifest.Invalid](problems.Err())
	if want := "nowhere\na.yaml:9: early\n  fix it\na.yaml:10: late"; !ok || invalid.Error() != want {
		t.Errorf("got %v, want %s", problems.Err(), want)
	}
}

func TestDidYouMean(t *testing.T) {
	valid := []string{"us", "eu", "name", "matchLabels", "loadgenerator"}
	for word, want := range map[string]string{
		"loadgenerater": `did you mean "loadgenerator"?`,
		"MATCHLABELS":   `did you mean "matchLabels"?`,
		"naem":          `did you mean "name"?`,
		"usa":           `did you mean "us"?`,
		"ap":            "",
		"frontend":      "",
		"":              "",
	} {
		if got := manifest.DidYouMean(word, valid); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}
