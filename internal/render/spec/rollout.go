package spec

import (
	"regexp"
	"time"
)

// Rollout says how a change spreads over the fleet.
type Rollout struct {
	Timeout   Duration `json:"timeout" doc:"For each cluster to become Ready. Default: 5m."`
	OnFailure string   `json:"onFailure" enum:"Stop,Rollback" doc:"What becomes of a wave that fails. Default: Stop."`
	Waves     []Wave   `json:"waves" doc:"A cluster is in the first wave that selects it; the rest form a last wave."`
}

// Wave is clusters that change together.
type Wave struct {
	Name          string          `json:"name" is:"required" doc:"What --wave and --until-wave call it."`
	Clusters      ClusterSelector `json:"clusters" doc:"Selects clusters. Default: all that are left."`
	Soak          Duration        `json:"soak" doc:"How long the wave must stay Ready before the next starts."`
	MaxConcurrent Scalar          `json:"maxConcurrent" doc:"Clusters in flight at once: a count or a percentage. Default: all."`
	MaxFailures   Scalar          `json:"maxFailures" doc:"Clusters that may fail: a count or a percentage. Default: 0."`
	Checks        []Check         `json:"checks" doc:"What each cluster must pass, during the soak and at its end."`
}

// Duration is written as in Go and kubectl: 90s, 5m, 1h30m.
type Duration string

// Or returns the duration, or a default if it is not given.
func (d Duration) Or(otherwise time.Duration) time.Duration {
	if parsed, err := time.ParseDuration(string(d)); err == nil {
		return parsed
	}
	return otherwise
}

func (d Duration) validate(c *checker, at Field, least time.Duration) {
	if d != "" && d.Or(-1) < least && !c.Broken(at...) {
		c.fail(at, "write it as in 90s, 5m or 1h30m", "%s must be a duration of at least %s", at, least)
	}
}

var percentage = regexp.MustCompile(`^(100|[1-9]?[0-9])%$`)

func (r *Rollout) validate(c *checker, at Field) {
	r.Timeout.validate(c, at.Key("timeout"), time.Millisecond)
	names := map[string]bool{}
	for i, wave := range r.Waves {
		at := at.Key("waves").Item(i)
		if names[wave.Name] && wave.Name != "" {
			c.fail(at.Key("name"), "", "there are two waves named %q", wave.Name)
		}
		names[wave.Name] = true
		wave.Clusters.validate(c, at.Key("clusters"))
		wave.Soak.validate(c, at.Key("soak"), 0)
		c.amount(at.Key("maxConcurrent"), wave.MaxConcurrent, 1)
		c.amount(at.Key("maxFailures"), wave.MaxFailures, 0)
		validateChecks(c, at.Key("checks"), wave.Checks)
	}
}

// amount checks a count or a percentage, if it is given.
func (c *checker) amount(at Field, value Scalar, least int64) {
	text, _ := value.(string)
	if count, ok := value.(int64); ok {
		c.count(at, &count, least)
	} else if value != nil && (!percentage.MatchString(text) || least > 0 && text == "0%") {
		c.fail(at, "", "%s must be a whole number or a percentage such as 25%%, and at least %d", at, least)
	}
}
