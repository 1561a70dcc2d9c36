package apply

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/fields"
)

// conflicts returns the fields of a refused apply that other managers own.
func conflicts(err error) []metav1.StatusCause {
	return slices.DeleteFunc(slices.Clone(causesOf(err)), func(cause metav1.StatusCause) bool {
		return cause.Type != metav1.CauseTypeFieldManagerConflict
	})
}

var conflictManager = regexp.MustCompile(`^conflict with ("(?:[^"\\]|\\.)*"(?: with subresource "[^"]*")?)`)

func explainConflicts(causes []metav1.StatusCause) string {
	var lines []string
	for _, cause := range causes {
		manager := cause.Message
		if match := conflictManager.FindStringSubmatch(manager); match != nil {
			manager = match[1]
		}
		lines = append(lines, fmt.Sprintf("  %s is owned by %s", cause.Field, manager))
	}
	slices.Sort(lines)
	if strings.Contains(strings.Join(lines, ""), fields.Nobody) {
		lines = append(lines, "  (that manager stands for fields that had no owner, as after a release; --adopt takes the object)")
	}
	return "conflict: another manager set these fields to other values:\n" + strings.Join(slices.Compact(lines), "\n") + `
to go on, do one of these:
  take the fields: run again with --force-conflicts
  leave them to their manager: remove them from the files, or list them under ignore in an Override
  share them: put their live values in the files`
}

// explain says why a write failed, and what to do about it.
func explain(err error) string {
	if causes := conflicts(err); len(causes) > 0 {
		return explainConflicts(causes)
	}
	if namespace := missingNamespace(err); namespace != "" {
		return noNamespace(namespace)
	}
	return err.Error()
}

func noNamespace(name string) string {
	return fmt.Sprintf("namespace %q does not exist; add a Namespace to the files, or pass --create-namespace", name)
}

func missingNamespace(err error) string {
	var refused *apierrors.StatusError
	if apierrors.IsNotFound(err) && errors.As(err, &refused) {
		if details := refused.ErrStatus.Details; details != nil && details.Kind == "namespaces" {
			return details.Name
		}
	}
	return ""
}

// immutableWords are the ways in which the server refuses a change that it would
// accept in a new object. It gives them no reason code of their own.
var immutableWords = regexp.MustCompile(`(?i)immutable|may not (change|be changed)|cannot change roleRef|updates to .* are forbidden`)

func isImmutable(err error) bool {
	return apierrors.IsInvalid(err) && immutableWords.MatchString(err.Error())
}

// causesOf returns the fields of a refusal as invalid.
func causesOf(err error) []metav1.StatusCause {
	var refused *apierrors.StatusError
	if !errors.As(err, &refused) || refused.ErrStatus.Details == nil {
		return nil
	}
	return refused.ErrStatus.Details.Causes
}

// immutableChange describes a refusal for which isImmutable holds.
func immutableChange(refusal error) string {
	var names []string
	for _, cause := range causesOf(refusal) {
		if immutableWords.MatchString(cause.Message) && !slices.Contains(names, cause.Field) {
			names = append(names, cause.Field)
		}
	}
	return fmt.Sprintf("the change to %s is refused because that is immutable", cmp.Or(strings.Join(names, " and "), "a field"))
}

// outdated reports whether the server refused an operation because its precondition no longer held.
func outdated(op plan.Operation, err error) bool {
	replaced := slices.ContainsFunc(causesOf(err), func(cause metav1.StatusCause) bool { return cause.Field == "metadata.uid" })
	// The server finds conflicts over fields before it looks at the version.
	return replaced || errors.Is(err, errExpired) || apierrors.IsConflict(err) && (len(conflicts(err)) == 0 || op.Requires.Absent)
}

// neverLanded reports whether a write was refused for a reason that held for its earlier attempts too.
func neverLanded(err error) bool {
	refused, ok := errors.AsType[*apierrors.StatusError](err)
	overtaken := apierrors.IsConflict(err) && len(conflicts(err)) == 0
	return ok && refused.ErrStatus.Code < 500 && !apierrors.IsTooManyRequests(err) && !overtaken
}

// isFinal reports whether a write would fail alike however often it were tried. A missing
// right, namespace or kind may still come, and a server's fault may pass.
func isFinal(err error) bool {
	refusedAsWritten := apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
	// The server answers 500 to a field that it does not know.
	return refusedAsWritten || strings.Contains(err.Error(), "typed patch") || immutableWords.MatchString(err.Error())
}
