package apply

import (
	"errors"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/drift"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
	"github.com/kubectl-fed/kubectl-fed/internal/snapshot"
)

// taskFor returns a task, ended with the action, for an object that does not exist yet.
func taskFor(apiVersion, kind, namespace, name string, action report.Action) *task {
	wanted := &manifest.Object{Unstructured: unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": namespace, "name": name},
	}}}
	return &task{Operation: plan.Operation{Object: &drift.Object{Item: &snapshot.Item{Wanted: wanted}}}, action: action}
}

func configTask(action report.Action) *task {
	return taskFor("v1", "ConfigMap", "shop", "settings", action)
}

func TestWhatTheRecordSaysOfATask(t *testing.T) {
	old, written := &record.Entry{Version: "v1", UID: "1", Manifest: "old"}, &record.Entry{Version: "v1", UID: "1", Manifest: "new"}
	for name, c := range map[string]struct {
		action                                report.Action
		recorded, confirmed                   *record.Entry
		intended, touched, unproven, borrowed bool
		want                                  record.Entry
	}{
		"written":                  {action: report.Configured, recorded: old, confirmed: written, touched: true, want: *written},
		"a Job yet to succeed":     {action: report.Created, confirmed: written, unproven: true, want: record.Entry{Version: "v1", UID: "1"}},
		"about to be written":      {recorded: old, intended: true, want: record.Entry{Version: "v1"}},
		"about to be borrowed":     {intended: true, borrowed: true, want: record.Entry{Version: "v1", Borrowed: true}},
		"perhaps written":          {action: report.Failed, recorded: old, touched: true, want: record.Entry{Version: "v1"}},
		"refused":                  {action: report.Failed, recorded: old, intended: true, want: *old},
		"never reached":            {recorded: old, want: *old},
		"new, and never reached":   {},
		"new, and refused at once": {action: report.Failed, intended: true},
	} {
		subject := configTask(c.action)
		subject.Entry, subject.entry, subject.touched, subject.unproven, subject.Borrowed = c.recorded, c.confirmed, c.touched, c.unproven, c.borrowed
		next := &record.Record{Entries: map[manifest.ID]record.Entry{subject.ID(): {Version: "v0"}}}
		if subject.record(next, c.intended); next.Entries[subject.ID()] != c.want {
			t.Errorf("%s: got %+v, want %+v", name, next.Entries[subject.ID()], c.want)
		}
	}
}

func TestAnObjectThatHoldsUpAStageHasFailed(t *testing.T) {
	applied := configTask(report.Created)
	obstacle := holdUp([]*task{applied}, []report.Object{applied.report("")})
	if got := applied.report(report.Skipped).Action; got != report.Failed || !applied.failed() || obstacle == "" {
		t.Errorf("it is reported as %s, and the obstacle is %q", got, obstacle)
	}
}

func TestWhatAnEarlierFailureHoldsBack(t *testing.T) {
	namespace := func(name string, action report.Action) *task { return taskFor("v1", "Namespace", "", name, action) }
	existing := namespace("shop", report.Failed)
	existing.Live = &existing.Wanted.Unstructured
	webhook := taskFor("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", "guard", "")
	for name, c := range map[string]struct {
		earlier, next *task
		held          bool
	}{
		"its Namespace was created":          {namespace("shop", report.Created), configTask(""), false},
		"its Namespace was not":              {namespace("shop", report.Failed), configTask(""), true},
		"its Namespace exists all the same":  {existing, configTask(""), false},
		"another Namespace was not created":  {namespace("blog", report.Failed), configTask(""), false},
		"a new webhook after a failure":      {configTask(report.Failed), webhook, true},
		"a new webhook after all went right": {configTask(report.Created), webhook, false},
	} {
		if obstacle := prerequisitesIn([]*task{c.earlier}).obstacle(c.next); (obstacle != "") != c.held {
			t.Errorf("%s: the obstacle is %q", name, obstacle)
		}
	}
}

func TestARollbackIsReportedOnlyIfItHappened(t *testing.T) {
	inexact := configTask(report.Configured)
	inexact.unrestored = []string{".data.a"}
	lost := errors.New("connection lost")
	for name, c := range map[string]struct {
		outcome *task
		failure error
		want    report.Action
		says    string
	}{
		"restored":            {configTask(report.Configured), nil, report.RolledBack, ""},
		"restored in part":    {inexact, nil, report.RolledBack, "could not be restored: .data.a"},
		"removed":             {nil, nil, report.RolledBack, "it was new, and is removed"},
		"kept":                {configTask(report.Released), nil, report.Configured, "not rolled back"},
		"refused":             {configTask(report.Failed), nil, report.Failed, "the rollback failed"},
		"skipped":             {configTask(report.Skipped), nil, report.Failed, "the rollback failed"},
		"never read":          {nil, lost, report.Failed, "connection lost"},
		"interrupted halfway": {configTask(""), lost, report.Failed, "connection lost"},
	} {
		subject := configTask(report.Configured)
		undone := concludeUndo(subject, c.outcome, c.failure)
		if subject.action != c.want || undone != (c.want == report.RolledBack) || !strings.Contains(subject.message, c.says) {
			t.Errorf("%s: got %s (%q), and undone is %t; want %s (%q)", name, subject.action, subject.message, undone, c.want, c.says)
		}
	}
}
