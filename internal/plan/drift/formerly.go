package drift

import (
	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

// holder returns the name whose marks the object bears. Until a rename reaches it, that is a former one.
func (o *Object) holder(formers []record.FederationID) record.FederationID {
	for _, former := range formers {
		if _, held := o.Managers.Applied(former.Manager()); held && !o.Held() {
			return former
		}
	}
	return o.Federation
}
