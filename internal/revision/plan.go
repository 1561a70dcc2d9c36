package revision

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"filippo.io/age"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/plan"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/drift"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/release"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Plan is a reviewed change: all that an apply needs in place of the files.
type Plan struct {
	// A plan has either a Fleet, or Apps with a plan each.
	Fleet *fleet.Fleet `json:"-"`
	Apps  []*Plan      `json:"-"`
	// Run says who made it.
	Run record.Run `json:"run"`
	// Flags are those of the diff that decide what the apply does.
	Flags map[string]string `json:"flags,omitempty"`
	// Found has the chosen clusters, by name.
	Found map[string]Found `json:"found"`
	// Changes is the diff.
	Changes report.Fleet `json:"changes"`
}

// Found is one cluster when the plan was made.
type Found struct {
	// Landmarks identify it. Server does if none could be read.
	Landmarks [3]string `json:"landmarks"`
	Server    string    `json:"server"`
	// Objects are those of the files and the stale ones.
	Objects []drift.Standing `json:"objects"`
	// Removals are the only ones that the apply may make.
	Removals []Removal `json:"removals,omitempty"`
}

// Removal is what the plan does with a stale object.
type Removal struct {
	ID manifest.ID `json:"id"`
	plan.Approved
}

type storedPlan struct {
	Plan
	storedFleet
	Federation string             `json:"federation"`
	Namespace  string             `json:"namespace,omitempty"`
	DependsOn  []fleet.Dependency `json:"dependsOn,omitempty"`
	Parts      []storedPlan       `json:"apps,omitempty"`
	Declared   bool               `json:"declared,omitempty"`
	Prune      bool               `json:"prune,omitempty"`
	Rollout    *fleet.Rollout     `json:"rollout,omitempty"`
}

const (
	planVersion = 1
	// planHeader is the first line: the version, "plain" or "age", and the SHA-256 of the rest.
	planHeader = "kubectl-fed plan %d %s %x\n"
	// KeyVariable is the environment variable with the passphrase of plans.
	KeyVariable = "KUBECTL_FED_PLAN_KEY"
	// workFactor makes a key take a tenth of a second and 32 MiB, where age's default takes a second and 256.
	workFactor = 15
)

// Encode returns the file's content, encrypted unless the key is "".
func (p *Plan) Encode(key string) ([]byte, error) {
	body, err := pack(p.store())
	form := "plain"
	if key != "" && err == nil {
		form = "age"
		body, err = encrypt(body, key)
	}
	return append(fmt.Appendf(nil, planHeader, planVersion, form, sha256.Sum256(body)), body...), err
}

func (p *Plan) store() storedPlan {
	stored := storedPlan{Plan: *p}
	for _, part := range p.Apps {
		stored.Parts = append(stored.Parts, part.store())
	}
	if f := p.Fleet; f != nil {
		stored.storedFleet, stored.Federation, stored.Namespace, stored.DependsOn = store(f), f.Name, f.Namespace, f.DependsOn
		stored.Declared, stored.Prune, stored.Rollout = f.Declared, f.Prune, f.Rollout
	}
	return stored
}

func (stored storedPlan) open() (*Plan, error) {
	p := &stored.Plan
	for _, part := range stored.Parts {
		opened, err := part.open()
		if err != nil {
			return nil, err
		}
		p.Apps = append(p.Apps, opened)
	}
	if p.Apps != nil {
		return p, nil
	}
	f, err := stored.restore()
	f.Name, f.Namespace, f.DependsOn = stored.Federation, stored.Namespace, stored.DependsOn
	p.Fleet, f.Declared, f.Prune, f.Rollout = f, stored.Declared, stored.Prune, stored.Rollout
	return p, err
}

func encrypt(body []byte, key string) ([]byte, error) {
	recipient, err := age.NewScryptRecipient(key)
	if err != nil {
		return nil, err
	}
	recipient.SetWorkFactor(workFactor)
	var sealed bytes.Buffer
	sealer, err := age.Encrypt(&sealed, recipient)
	if err != nil {
		return nil, err
	}
	_, err = sealer.Write(body)
	err = errors.Join(err, sealer.Close())
	return sealed.Bytes(), err
}

func decrypt(body []byte, key string) ([]byte, error) {
	identity, err := age.NewScryptIdentity(key)
	if err != nil {
		return nil, err
	}
	opened, err := age.Decrypt(bytes.NewReader(body), identity)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(opened)
}

// DecodePlan reads a file's content. Its error continues a sentence that starts with the file's name.
func DecodePlan(content []byte, key string) (*Plan, error) {
	header, body, _ := bytes.Cut(content, []byte("\n"))
	var version int
	var form string
	var sum []byte
	read, _ := fmt.Sscanf(string(header)+"\n", planHeader, &version, &form, &sum)
	switch actual := sha256.Sum256(body); {
	case read == 0:
		return nil, errors.New("is not a plan; 'kubectl fed diff --save-plan FILE' writes one")
	case version > planVersion:
		return nil, fmt.Errorf("was written by a newer kubectl fed, in format %d; upgrade this plugin", version)
	case version < 1 || !bytes.Equal(sum, actual[:]) || form != "plain" && form != "age":
		return nil, errors.New("was cut short or edited; save the plan again")
	case form == "age" && key == "":
		return nil, fmt.Errorf("is encrypted; set %s to its key", KeyVariable)
	case form == "plain" && key != "":
		// Anyone could have written it, where a key shows who did.
		return nil, fmt.Errorf("is not encrypted, though %s is set; save the plan with that key, or unset it", KeyVariable)
	case form == "age":
		var err error
		if body, err = decrypt(body, key); err != nil {
			return nil, fmt.Errorf("was encrypted under another key than %s, or edited", KeyVariable)
		}
	}
	stored, err := unpack[storedPlan](body)
	if err != nil {
		return nil, err
	}
	return stored.open()
}

// SecretIn names something in a fleet that holds secret values, or returns "".
func SecretIn(f *fleet.Fleet) string {
	for _, c := range f.Clusters {
		for _, object := range c.Objects {
			if object.ID().GroupKind() == manifest.Secret {
				return object.ID().String()
			}
		}
		for _, r := range c.Releases {
			if slices.ContainsFunc(r.Output, func(file release.File) bool { return secretKind.MatchString(file.Text) }) {
				return "a Secret of the Helm release " + r.Name
			}
		}
		if len(c.Masked) > 0 {
			return "values that were decrypted, or looked up in a Secret"
		}
	}
	if f.Rollout == nil {
		return ""
	}
	for _, wave := range f.Rollout.Waves {
		for _, check := range slices.Concat(slices.Collect(maps.Values(wave.Checks))...) {
			if check.Prometheus != nil && strings.Contains(check.Prometheus.Address, "@") {
				return "the login of the check " + check.Name
			}
		}
	}
	return ""
}

var secretKind = regexp.MustCompile(`kind"?: *["']?Secret\b`)
