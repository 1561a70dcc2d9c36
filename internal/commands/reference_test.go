package commands

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	repository    = "../.."
	referencePage = repository + "/docs/reference/commands.md"
	pageWidth     = 100
)

var update = flag.Bool("update", false, "write the reference of the commands from their help")

func TestTheReferenceIsTheHelp(t *testing.T) {
	page := reference((&cli{}).rootCommand())
	if *update {
		if err := os.WriteFile(referencePage, []byte(page), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if stored, err := os.ReadFile(referencePage); err != nil || string(stored) != page {
		t.Errorf("%s differs from the help (%v); run make docs", referencePage, err)
	}
}

// reference gives the flags that commands share once, and names them under each command.
func reference(root *cobra.Command) string {
	var index, sections strings.Builder
	shared := &pflag.FlagSet{SortFlags: true}
	apply, _, _ := root.Find([]string{"apply"})
	apply.Flags().AddFlagSet(root.PersistentFlags())
	_, fleet, connection := flagSets(apply)
	shared.AddFlagSet(fleet)
	shared.AddFlagSet(connection)
	for _, command := range root.Commands() {
		fmt.Fprintf(&index, "| [`%s`](#%[1]s) | %s |\n", command.Name(), command.Short)
		fmt.Fprintf(&sections, "\n## %s\n\n```text\n%s\n\n%s", command.Name(), command.UseLine(), description(command, pageWidth))
		if command.Example != "" {
			sections.WriteString("Examples:\n" + wrapExamples(command.Example, pageWidth) + "\n")
		}
		own := &pflag.FlagSet{SortFlags: true}
		var alsoTakes []string
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			switch common := shared.Lookup(flag.Name); {
			case flag.Hidden:
			case common == nil || common.Usage != flag.Usage:
				own.AddFlag(flag)
			case fleet.Lookup(flag.Name) != nil:
				alsoTakes = append(alsoTakes, "`--"+flag.Name+"`")
			}
		})
		if own.HasFlags() {
			sections.WriteString("Flags:\n" + flagUsages(own, pageWidth))
		}
		sections.WriteString("```\n")
		if alsoTakes != nil {
			sections.WriteString("\nIt also takes these [shared flags](#shared-flags): " + strings.Join(alsoTakes, ", ") + ".\n")
		}
	}
	return "# Commands\n\n<!-- \"make docs\" writes this page from the commands' help. -->\n\n" +
		"This page is what `kubectl fed COMMAND --help` prints. [How commands run](running.md) has the exit codes and the rules that they share.\n\n" +
		"| Command | Does |\n|---|---|\n" + index.String() +
		"\n## Shared flags\n\nThese flags choose the files and the clusters:\n\n```text\n" + flagUsages(fleet, pageWidth) + "```\n\n" +
		"Every command that connects to clusters takes these:\n\n```text\n" + flagUsages(connection, pageWidth) + "```\n" +
		strings.ReplaceAll(sections.String(), "\n\n```\n", "\n```\n")
}

var (
	fenced  = regexp.MustCompile("(?ms)^```.*?^```$")
	link    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.+)$`)
	// notInAnchor is what GitHub drops from a heading to make its anchor.
	notInAnchor = regexp.MustCompile(`[^\w\- ]`)
)

func prose(t *testing.T, page string) string {
	t.Helper()
	content, err := os.ReadFile(page)
	if err != nil {
		t.Error(err)
	}
	return fenced.ReplaceAllString(string(content), "")
}

func TestLinksLeadSomewhereAndTheReadmeHasEveryPage(t *testing.T) {
	readme := filepath.Join(repository, "README.md")
	top, _ := filepath.Glob(repository + "/docs/*.md")
	nested, _ := filepath.Glob(repository + "/docs/*/*.md")
	for _, page := range slices.Concat(top, nested, []string{readme}) {
		if page != readme && !strings.Contains(prose(t, readme), "("+strings.TrimPrefix(filepath.ToSlash(page), repository+"/")) {
			t.Errorf("the README has no link to %s", page)
		}
		for _, match := range link.FindAllStringSubmatch(prose(t, page), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(prose(t, target), -1), func(title []string) bool {
				return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor
			}) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}
