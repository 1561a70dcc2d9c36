package health

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// tone is what a phase, or the name of a condition, says about an object.
type tone int

const (
	neutral tone = iota
	good
	busy
	faulty
)

var (
	faultyWords = wordSet(`abort aborted backoff broken canceled cancelled conflict conflicted crash crashed critical degraded denied down
		err error errored errors exceeded fail failed failing failure failures fatal faulted inadmissible invalid lost misconfigured mismatch
		offline red refused rejected stalled timeout unable unavailable unhealthy unreachable unready unrecoverable unschedulable`)
	busyWords = wordSet(`applying awaiting bootstrapping building configuring creating deleting deploying draining expanding init initialising
		initializing installing issuing migrating pending preparing processing progress progressing provisioning queued rebalancing
		reconciling recovering resizing restarting restoring retrying rolling scaling scheduling starting stopping submitted
		syncing terminating unpacking updating upgrading validating waiting`)
	goodWords = wordSet(`accepted admitted applied available bound complete completed configured deployed established healthy
		initialized installed ok programmed provisioned ready reconciled resolved succeeded success successful synced valid validated`)

	// These say something as a phase, and too little as the name of a condition.
	faultyPhases = wordSet(`missing unknown warn warning yellow`)
	busyPhases   = wordSet(`new paused`)
	goodPhases   = wordSet(`active created done exists finished green online running`)
	// After "not", these say that there is nothing to do.
	optionalWords = wordSet(`applicable enabled managed needed paused requested required suspended used`)

	idioms      = strings.NewReplacer("UpToDate", "Synced", "OutOfDate", "NotSynced", "OutOfSync", "NotSynced")
	wordPattern = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
)

func wordSet(text string) sets.Set[string] { return sets.New(strings.Fields(text)...) }

// wordsOf splits "UpdateFailed", "HEALTH_ERR" and "in progress" alike.
func wordsOf(text string) []string {
	words := wordPattern.FindAllString(idioms.Replace(text), -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

// toneOf returns the worst tone among the words. "No" and "not" turn it around.
func toneOf(text string) tone {
	words := wordsOf(text)
	negated := slices.Contains(words, "not") || slices.Contains(words, "no")
	var found tone
	switch {
	case faultyWords.HasAny(words...):
		found = faulty
	case busyWords.HasAny(words...):
		found = busy
	case goodWords.HasAny(words...):
		found = good
	}
	switch {
	case negated && found == good:
		return faulty
	case negated:
		return neutral
	}
	return found
}

// toneOfName lets the last word of a name count most: ScalingReady is no activity.
// That does not go for a sentence, such as "Waiting for pods to be ready".
func toneOfName(name string) tone {
	words, whole := wordsOf(name), toneOf(name)
	if whole == busy && !strings.Contains(name, " ") && goodWords.Has(words[len(words)-1]) {
		return good
	}
	return whole
}

func toneOfPhase(phase string) tone {
	words := wordsOf(phase)
	switch found := toneOfName(phase); {
	case found != neutral:
		return found
	case faultyPhases.HasAny(words...), slices.Contains(words, "not") && !optionalWords.HasAny(words...) && !faultyWords.HasAny(words...):
		return faulty
	case busyPhases.HasAny(words...):
		return busy
	case goodPhases.HasAny(words...):
		return good
	}
	return neutral
}
