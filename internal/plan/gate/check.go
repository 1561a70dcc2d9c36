package gate

import (
	"fmt"
	"math"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
)

// Trial follows the runs of one check on one cluster, through a soak.
type Trial struct {
	fleet.Check

	// began and ended are the times of the last run.
	began, ended time.Time
	passed       bool
	failures     int
}

// Due reports whether the check is to run now: at first, after each interval, and when the soak ends.
func (t *Trial) Due(now, soakEnd time.Time) bool {
	return t.began.IsZero() || now.Sub(t.ended) >= t.Interval || t.began.Before(soakEnd) && !now.Before(soakEnd)
}

// Add takes in a run, whose fault is "" if it passed. It returns why the cluster has failed, or "".
func (t *Trial) Add(began, ended time.Time, fault string) (failure string) {
	t.began, t.ended, t.passed = began, ended, fault == ""
	if t.passed {
		return ""
	}
	switch t.failures++; {
	case t.failures <= t.FailureLimit:
		return ""
	case t.failures == 1:
		return fmt.Sprintf("check %q failed: %s", t.Name, fault)
	}
	return fmt.Sprintf("check %q failed %d times: %s", t.Name, t.failures, fault)
}

// Passed reports whether the last run passed, and began no earlier than the end of the soak.
func (t *Trial) Passed(soakEnd time.Time) bool { return t.passed && !t.began.Before(soakEnd) }

// Sample is one value of a query's result.
type Sample struct {
	// Series is "" for a value without labels.
	Series string
	Value  float64
}

// OutOfBounds says why a query's result does not pass, or is "".
func OutOfBounds(query fleet.Query, samples []Sample) string {
	if len(samples) == 0 {
		return "there is no data"
	}
	for _, sample := range samples {
		value := "the value"
		if sample.Series != "" {
			value += " of " + sample.Series
		}
		switch {
		case math.IsNaN(sample.Value):
			return value + " is NaN"
		case query.Min != nil && sample.Value < *query.Min:
			return fmt.Sprintf("%s is %v, below min %v", value, sample.Value, *query.Min)
		case query.Max != nil && sample.Value > *query.Max:
			return fmt.Sprintf("%s is %v, above max %v", value, sample.Value, *query.Max)
		}
	}
	return ""
}
