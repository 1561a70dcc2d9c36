package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// memoryCap is in KiB, and counts what is mapped but never touched, such as the ballast.
// What the limits keep out would take gigabytes.
const memoryCap = 640 << 10

// capped returns a run of the plugin that dies if it maps more than memoryCap.
func (u *user) capped(args ...string) *process {
	u.t.Helper()
	return u.cappedAt(memoryCap, args...)
}

func (u *user) cappedAt(kibibytes int, args ...string) *process {
	u.t.Helper()
	script := `exec kubectl-fed "$@"`
	// The race detector maps far more for itself, and only Linux enforces the cap.
	if build, _ := debug.ReadBuildInfo(); runtime.GOOS == "linux" && !slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		script = fmt.Sprintf("ulimit -d %d && %s", kibibytes, script)
	}
	p := u.command("sh", append([]string{"-c", script, "sh"}, args...)...)
	// Each thread's stack counts against the cap.
	p.cmd.Env = append(p.cmd.Env, "GOMAXPROCS=2")
	return p
}

// endless repeats one byte for ever.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestLimitsOnInputHoldUnderAMemoryCap(t *testing.T) {
	u := newUser(t)
	laughs := "{apiVersion: a.io/v1, kind: Widget, metadata: {name: w}, a0: &a0 [ha]"
	for i := range 12 {
		laughs += fmt.Sprintf(", a%d: &a%[1]d [%s]", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	var many []string
	for i := range 15_000 {
		many = append(many, configMap(fmt.Sprint("c", i), ""))
	}
	nested := func(open, end string, levels int) string {
		return strings.Repeat(open, levels) + "1" + strings.Repeat(end, levels)
	}
	schedule := func(fields string) []string {
		return []string{deployment("web", "", ""), ours("Schedule", "web", "resources: [{kind: Deployment}], "+fields)}
	}
	const between, tooDeep, aliases = " must be between 0 and 2147483647", "limit of 200 levels", "aliases expand to more than the limit of 16 MiB"
	const values = "holds more than the limit of 2,000,000 values"
	for name, c := range map[string]struct {
		documents []string
		says      string
	}{
		"nesting":            {[]string{widget("w", "a: "+nested("[", "]", 201))}, tooDeep},
		"endless nesting":    {[]string{widget("w", "a: "+nested("[", "]", 10<<20))}, tooDeep},
		"nesting in JSON":    {[]string{nested(`{"a":`, "}", 4<<20)}, tooDeep},
		"aliases of aliases": {[]string{laughs + "}"}, aliases},
		"aliases of a text":  {[]string{widget("w", "a: &a "+strings.Repeat("x", 1<<20)+", b: ["+strings.Repeat("*a, ", 4000)+"]")}, aliases},
		"a flat list":        {[]string{widget("w", "a: ["+strings.Repeat("1,", 8<<20)+"]")}, values},
		"a block list":       {[]string{strings.Repeat("- 1\n", 3<<20)}, values},
		"a flow map":         {[]string{"{" + strings.Repeat("a,", 3<<20) + "}"}, values},
		"a list in JSON":     {[]string{`{"a":[` + strings.Repeat("{},", 3<<20) + "1]}"}, values},
		"documents":          {[]string{strings.Repeat("---\n", 3<<20)}, values},
		"JSON documents":     {[]string{strings.Repeat("{}", 3<<20)}, values},
		"objects":            {many, "has 15001 objects, and a cluster's record holds at most 15000"},
		"total":              {schedule("total: 2147483648"), "spec.total" + between},
		"weight":             {schedule("total: 1, shares: [{weight: 9223372036854775807}]"), "weight" + between},
		"min":                {schedule("total: 1, shares: [{min: 2147483648}]"), "min" + between},
		"max":                {schedule("total: 1, shares: [{max: 2147483648}]"), "max" + between},
		"a Rego file":        {[]string{ours("Policy", "rules", "rego: [.huge.rego]")}, "larger than 4 MiB"},
	} {
		t.Log(name)
		u.write(".huge.rego")
		must(t, os.Truncate(filepath.Join(u.dir, ".huge.rego"), 2<<30))
		u.files(append([]string{app("us")}, c.documents...)...)
		u.capped("render").start().wantExit(2).says(c.says)
	}

	u.files(append(schedule("total: 2147483647, shares: [{weight: 2147483647}]"), app("us", "eu"))...)
	u.capped("render").start().wantExit(0).says("replicas: 1073741824", "replicas: 1073741823")

	u.capped("render", "-f", ".huge.rego").start().wantExit(2).says("larger than the limit of 64 MiB")
	piped := u.capped("render", "-f", "-")
	piped.cmd.Stdin = endless('#')
	piped.start().wantExit(2).says("larger than the limit of 64 MiB")
}

func TestValuesAreCountedInEverySourceButNotInText(t *testing.T) {
	u := newUser(t)
	commas := strings.Repeat("1,", 3<<20)
	u.files(app("us"), widget("quoted", "a: '["+commas+"]'"), "apiVersion: a.io/v1\nkind: Widget\nmetadata: {name: block}\na: |\n  ["+commas+"]")
	u.capped("render").start().wantExit(0)

	u.write("k/kustomization.yaml", "resources: [list.yaml]")
	u.write("k/list.yaml", widget("w", "a: ["+commas+"]"))
	u.capped("render", "-k", "k", "--contexts", "us").start().wantExit(2).says("list.yaml holds more than the limit of 2,000,000 values")

	for i := range 3 {
		u.write(fmt.Sprintf("many/%d.yaml", i), widget(fmt.Sprint("w", i), "a: ["+commas[:3<<20]+"]"))
	}
	u.capped("render", "-f", "many", "--contexts", "us").start().wantExit(2).says("limit of 4,000,000 values in all files")
}

func TestLimitsOnTheRecordHoldUnderAMemoryCap(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), configMap("settings", "a: b"))
	u.fed(0, "apply")
	pack := func(text string) []byte {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err := io.WriteString(packer, text)
		must(t, err)
		must(t, packer.Close())
		return packed.Bytes()
	}
	for _, packed := range [][]byte{
		bytes.Repeat(pack(strings.Repeat(" ", 10<<20)), 70),
		pack(`{"objects":[` + strings.Repeat("{},", 10<<20) + "{}]}"),
		pack(`{"objects":[` + strings.Repeat("0,", 15<<20) + "0]}"),
	} {
		u.write(".patch", fmt.Sprintf(`{"binaryData":{"record.json.gz":%q}}`, base64.StdEncoding.EncodeToString(packed)))
		u.kubectl("us", "patch", recordObject, "--type=merge", "--patch-file", ".patch")
		u.wantNoWrite(func() {
			u.capped("apply", "--prune").start().wantExit(1).says("is damaged", "unpacks to more than any record holds")
		}, "us")
	}
}
