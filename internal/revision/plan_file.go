package revision

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"
)

const (
	planVersion = 2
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
	if err != nil {
		return nil, err
	}
	if err := checkSize(body); err != nil {
		return nil, fmt.Errorf("the plan %w\n  save one for each part of the fleet, with --wave, --clusters or --only", err)
	}
	form := "plain"
	if key != "" {
		form = "age"
		body, err = encrypt(body, key)
	}
	return append(fmt.Appendf(nil, planHeader, planVersion, form, sha256.Sum256(body)), body...), err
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
	if version == 1 {
		return openVersion1(body)
	}
	stored, err := unpack[storedPlan](body)
	if err != nil {
		return nil, err
	}
	return stored.open()
}
