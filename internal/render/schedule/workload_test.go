package schedule

import "testing"

func TestALoneShareKeepsWhatItHasTakenOn(t *testing.T) {
	for name, c := range map[string]struct{ total, static, most, leaving, current, want int64 }{
		"it runs its share":              {total: 6, static: 1, most: Unbounded, leaving: 1, current: 1, want: 1},
		"it stands in for another":       {total: 6, static: 1, most: Unbounded, leaving: 1, current: 6, want: 6},
		"the release raised its share":   {total: 6, static: 3, most: Unbounded, leaving: 30, current: 30, want: 3},
		"the release lowered its share":  {total: 6, static: 3, most: Unbounded, leaving: 1, current: 1, want: 3},
		"it stands in at a larger total": {total: 6, static: 1, most: Unbounded, leaving: 10, current: 60, want: 6},
		"it had a lower max":             {total: 6, static: 1, most: 4, leaving: 1, current: 6, want: 4},
		"it has given replicas away":     {total: 6, static: 3, most: Unbounded, leaving: 3, current: 1, want: 3},
	} {
		site := Site{Member: Member{Weight: 1, Max: c.most}, Static: c.static, Current: c.current}
		if got := (Lone{Leaving: c.leaving}).Aim(c.total, site); got != c.want {
			t.Errorf("%s: it is to run %d, want %d", name, got, c.want)
		}
	}
}
