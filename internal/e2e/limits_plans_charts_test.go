package e2e

import (
	"io"
	"strings"
	"testing"
	"time"
)

// wantQuickRefusal starts a run, and kills it if it is not over in time. The time allows for a busy machine.
func (p *process) wantQuickRefusal(says string) {
	p.u.t.Helper()
	p.start()
	timer := time.AfterFunc(30*time.Second, func() { _ = p.cmd.Process.Kill() })
	defer timer.Stop()
	p.wantExit(2).says(says)
}

func TestAPlanWithAppsInsideAnAppIsDamaged(t *testing.T) {
	u := newUser(t)
	u.writePlan("plan", strings.NewReader(`{"apps":[{"apps":[{}]}]}`))
	u.plugin("apply", "--plan", "plan").wantQuickRefusal("is damaged")
	u.plugin("diff", "--plan", "plan").wantQuickRefusal("is damaged")
}

func TestAPlanThatUnpacksPastTheLimitIsRefused(t *testing.T) {
	u := newUser(t)
	padding := io.LimitReader(endless(' '), 257<<20)
	u.writePlan("plan", io.MultiReader(strings.NewReader("{"), padding, strings.NewReader("}")))
	u.plugin("apply", "--plan", "plan").wantQuickRefusal("256 MiB")
}

func TestAChartThatEmitsGigabytesIsRefused(t *testing.T) {
	kilobyte := strings.Repeat("x", 1000)
	for name, template := range map[string]string{
		"repeat":       `{{ repeat 1000000000 "0123456789" }}`,
		"nested range": "{{ range until 10000 }}{{ range until 1000 }}" + kilobyte + "{{ end }}{{ end }}",
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.chart(configMap("huge", "a: '"+template+"'"))
			u.useChart("", "us")

			// The cap protects the machine, should the limit ever fail. A buffer that grows to the
			// limit maps five times its size if the collector falls behind, and the cap allows for that.
			const chartCap = 2 << 20
			u.cappedAt(chartCap, "render").wantQuickRefusal("more than")
			u.wantNoWrite(func() { u.cappedAt(chartCap, "apply").wantQuickRefusal("more than") }, "us")
		})
	}
}
