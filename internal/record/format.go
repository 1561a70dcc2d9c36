package record

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/packing"
	"github.com/kubectl-fed/kubectl-fed/internal/release"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

const (
	formatVersion = 1
	contentKey    = "record.json.gz"
	historyKey    = "history.json.gz"
	// maxStored leaves room for metadata in a ConfigMap's 1 MiB.
	maxStored = 1_000_000
	// maxUnpacked is far above what fits in maxStored honestly.
	maxUnpacked = 32 << 20
	// So is maxValues, which bounds memory: two bytes of JSON can stand for a whole entry.
	maxValues = 500_000
	// settledSize bounds what a UID and two hashes add to an entry, compressed.
	settledSize = 48
)

// Errors for a record that cannot be used.
var (
	ErrDamaged  = errors.New("is damaged")
	ErrNewer    = errors.New("was written by a newer kubectl fed")
	ErrTooLarge = errors.New("would not fit in a ConfigMap")
)

// Record lists what a federation has on one cluster.
type Record struct {
	// Cluster is the name that this cluster had in the files.
	Cluster string
	Entries map[manifest.ID]Entry
	// Released are objects that were left running, so that their Namespace or CRD is too.
	Released map[manifest.ID]Entry
	// Fleet names the clusters that may run objects of the federation, sorted.
	// Records share it, so it may be replaced but never changed.
	Fleet []string
	// DependsOn names the apps that this one needs, so that a delete of one of them finds it without the files.
	DependsOn []string
	// Releases has the revision of each Helm release.
	Releases map[release.ID]int
	// Vars are the variables that were set with --set, and stay.
	Vars    map[string]string
	History History
	// Suspension is nil unless someone has paused the federation here. Encode leaves it out: see SuspensionPatch.
	Suspension *report.Suspension
	// Unsoaked is set from a change until its wave has passed the soak.
	Unsoaked bool
}

// Entry is what is known of one object. Anyone with the view role can read it,
// so nothing in it derives from a Secret's values.
type Entry struct {
	// Version is the API version, without its group, that was last applied.
	Version string `json:"version"`
	// UID is empty while a write to the object is intended but not confirmed.
	UID types.UID `json:"uid,omitempty"`
	// Manifest is a hash of what was applied, and Fields of our fields as they came out.
	// A Job that removes itself has no Manifest while its success is still to be seen.
	Manifest string `json:"manifest,omitempty"`
	Fields   string `json:"fields,omitempty"`
	// Borrowed objects were there before, and are released instead of deleted.
	Borrowed bool `json:"borrowed,omitempty"`
	// TakenOver objects were there before too, but are the federation's own now. Going back never deletes one.
	TakenOver bool `json:"takenOver,omitempty"`
}

type storedEntry struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Entry
}

type storedRelease struct {
	release.ID
	Revision int `json:"revision"`
}

type storedRecord struct {
	Releases  []storedRelease   `json:"releases,omitempty"`
	Objects   []storedEntry     `json:"objects"`
	Released  []storedEntry     `json:"released,omitempty"`
	Fleet     clusterNames      `json:"fleet,omitempty"`
	DependsOn []string          `json:"dependsOn,omitempty"`
	Unsoaked  bool              `json:"unsoaked,omitempty"`
	Vars      map[string]string `json:"vars,omitempty"`
}

// Clone returns a copy that can be changed. The copy of nil is empty.
func (r *Record) Clone() *Record {
	clone := &Record{Entries: map[manifest.ID]Entry{}, Released: map[manifest.ID]Entry{}}
	if r != nil {
		clone.Cluster, clone.Fleet, clone.Unsoaked = r.Cluster, r.Fleet, r.Unsoaked
		clone.Releases, clone.Vars, clone.History = maps.Clone(r.Releases), maps.Clone(r.Vars), slices.Clone(r.History)
		clone.Suspension = r.Suspension
		clone.DependsOn = r.DependsOn
		maps.Copy(clone.Entries, r.Entries)
		maps.Copy(clone.Released, r.Released)
	}
	return clone
}

// SetRevision notes the revision of a Helm release.
func (r *Record) SetRevision(id release.ID, revision int) {
	if r.Releases == nil {
		r.Releases = map[release.ID]int{}
	}
	r.Releases[id] = revision
}

// Equivalent reports whether two records differ in nothing but the values of their
// hashes, which only save work and are not worth a write of their own.
func (r *Record) Equivalent(other *Record) bool {
	if r == nil || other == nil {
		return r == other
	}
	sameRevision := func(a, b Revision) bool { return reflect.DeepEqual(a, b) }
	return r.Cluster == other.Cluster && r.Unsoaked == other.Unsoaked &&
		slices.Equal(r.Fleet, other.Fleet) && maps.Equal(r.Releases, other.Releases) &&
		slices.Equal(r.DependsOn, other.DependsOn) &&
		maps.Equal(r.Vars, other.Vars) && slices.EqualFunc(r.History, other.History, sameRevision) &&
		maps.EqualFunc(r.Entries, other.Entries, func(a, b Entry) bool {
			sameOwnership := a.Borrowed == b.Borrowed && a.TakenOver == b.TakenOver
			return a.UID == b.UID && a.Version == b.Version && sameOwnership && (a.Manifest == "") == (b.Manifest == "")
		})
}

// Encode returns the data and binaryData of the ConfigMap. It refuses a record
// that would outgrow it once its intended objects are confirmed.
func (r *Record) Encode() (map[string]any, error) {
	stored := storedRecord{Vars: r.Vars, Fleet: r.Fleet, Unsoaked: r.Unsoaked, Objects: listOf(r.Entries), Released: listOf(r.Released)}
	stored.DependsOn = r.DependsOn
	for id, revision := range r.Releases {
		stored.Releases = append(stored.Releases, storedRelease{id, revision})
	}
	slices.SortFunc(stored.Releases, func(a, b storedRelease) int { return strings.Compare(a.String(), b.String()) })
	growth := 0
	for _, entry := range stored.Objects {
		if entry.UID == "" {
			growth += settledSize
		}
	}
	// The quick packer takes a fraction of the time, and only the largest records need the other.
	for _, packer := range []*packing.Packer{packing.Quick, packing.Small} {
		packed, err := packer.Pack(stored)
		history, historyErr := packer.Pack(r.History)
		if err := errors.Join(err, historyErr); err != nil {
			return nil, err
		}
		if len(packed)+len(history)+growth <= maxStored {
			return r.configMapData(packed, history), nil
		}
	}
	return nil, fmt.Errorf("%w with %d objects; prune the stale ones, or split the federation", ErrTooLarge, len(r.Entries))
}

func (r *Record) configMapData(packed, history []byte) map[string]any {
	binary := map[string]any{contentKey: base64.StdEncoding.EncodeToString(packed)}
	if len(r.History) > 0 {
		binary[historyKey] = base64.StdEncoding.EncodeToString(history)
	}
	return map[string]any{
		"data":       map[string]any{"version": strconv.Itoa(formatVersion), "cluster": r.Cluster},
		"binaryData": binary,
	}
}

// Decode reads a record from its ConfigMap.
func Decode(configMap map[string]any) (*Record, error) {
	text := func(path ...string) string {
		value, _, _ := unstructured.NestedString(configMap, path...)
		return value
	}
	switch version, err := strconv.Atoi(text("data", "version")); {
	case err != nil || version < 1:
		return nil, fmt.Errorf("%w: it has no format version", ErrDamaged)
	case version > formatVersion:
		return nil, fmt.Errorf("%w, in format %d", ErrNewer, version)
	}
	stored, err := unpack[storedRecord](text("binaryData", contentKey))
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrDamaged, contentKey, err)
	}
	record := &Record{
		Cluster: text("data", "cluster"), Fleet: stored.Fleet, Unsoaked: stored.Unsoaked, Vars: stored.Vars, DependsOn: stored.DependsOn,
		Suspension: SuspensionIn(configMap), History: historyIn(text("binaryData", historyKey)),
	}
	if record.Cluster == "" || stored.Objects == nil {
		return nil, fmt.Errorf("%w: it lacks the cluster's name or the list of objects", ErrDamaged)
	}
	for _, listed := range stored.Releases {
		if content.IsPathSegmentName(listed.Name) != nil {
			return nil, fmt.Errorf("%w: an entry names no release", ErrDamaged)
		}
		record.SetRevision(listed.ID, listed.Revision)
	}
	if record.Entries, err = mapOf(stored.Objects); err == nil {
		record.Released, err = mapOf(stored.Released)
	}
	return record, err
}

func listOf(entries map[manifest.ID]Entry) []storedEntry {
	list := make([]storedEntry, 0, len(entries))
	for _, id := range slices.SortedFunc(maps.Keys(entries), manifest.ID.Compare) {
		list = append(list, storedEntry{id.Group, id.Kind, id.Namespace, id.Name, entries[id]})
	}
	return list
}

func mapOf(list []storedEntry) (map[manifest.ID]Entry, error) {
	entries := make(map[manifest.ID]Entry, len(list))
	for _, e := range list {
		// These end up in the paths of requests.
		for _, part := range []string{e.Group, e.Version, e.Kind, e.Namespace, e.Name} {
			if content.IsPathSegmentName(part) != nil || e.Version == "" || e.Kind == "" || e.Name == "" {
				return nil, fmt.Errorf("%w: an entry names no object", ErrDamaged)
			}
		}
		entries[manifest.ID{Group: e.Group, Kind: e.Kind, Namespace: e.Namespace, Name: e.Name}] = e.Entry
	}
	return entries, nil
}

func unpack[T any](encoded string) (stored T, _ error) {
	packed, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return stored, err
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return stored, err
	}
	// Reading to the end checks gzip's checksum.
	text, err := io.ReadAll(io.LimitReader(unpacker, maxUnpacked))
	if err != nil {
		return stored, err
	}
	if len(text) == maxUnpacked || bytes.Count(text, []byte(",")) > maxValues {
		return stored, errors.New("it unpacks to more than any record holds")
	}
	err = json.Unmarshal(text, &stored)
	return stored, err
}
