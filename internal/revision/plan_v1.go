package revision

import (
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

// planVersion1 is one app, or else has a list of apps. It kept the command line's flags as text.
type planVersion1 struct {
	storedApp
	Run   record.Run        `json:"run"`
	Flags map[string]string `json:"flags"`
	Apps  []storedApp       `json:"apps"`
}

func openVersion1(packed []byte) (*Plan, error) {
	old, err := unpack[planVersion1](packed)
	if err != nil {
		return nil, err
	}
	stored := storedPlan{Run: old.Run, Apps: old.Apps, Many: old.Apps != nil}
	if !stored.Many {
		stored.Apps = []storedApp{old.storedApp}
	}
	for flag, value := range old.Flags {
		if !setChoice(&stored.Choices, flag, value) {
			return nil, errDamaged
		}
	}
	return stored.open()
}

func setChoice(choices *plan.Choices, flag, value string) (known bool) {
	on := value == "true"
	switch flag {
	case "force-conflicts":
		choices.ForceConflicts = on
	case "create-namespace":
		choices.CreateNamespace = on
	case "prune":
		choices.Prune = &on
	case "adopt":
		choices.Adopt = on
	case "recreate":
		choices.Recreate = on
	case "allow-data-loss":
		choices.AllowDataLoss = on
	case "forget":
		choices.Forget = strings.FieldsFunc(value, func(r rune) bool { return r == ',' })
	case "until-wave":
		choices.UntilWave = value
	case "wave":
		choices.Wave = value
	case "skip-earlier-waves":
		choices.SkipEarlierWaves = on
	case "failover":
		choices.Failover = on
	default:
		return false
	}
	return true
}
