package workspace

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/kubectl-fed/kubectl-fed/internal/load"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// Admission returns the documents that make API servers enforce the Policies of the files. A Policy that apps share comes once.
func (f Files) Admission(ctx context.Context, connector *Connector) (documents []*manifest.Object, _ error) {
	each := []Files{f}
	if f.AppsFolder != "" {
		list, err := f.Apps(ctx, connector)
		if err != nil {
			return nil, err
		}
		each = nil
		for _, app := range list.Apps {
			each = append(each, app.Files)
		}
	}
	known := map[manifest.ID]*manifest.Object{}
	for _, files := range each {
		request, err := files.Request(connector)
		if err != nil {
			return nil, err
		}
		found, warnings, err := load.Admission(ctx, request)
		connector.Warn(warnings...)
		if err != nil {
			return nil, err
		}
		for _, document := range found {
			if earlier := known[document.ID()]; earlier == nil {
				known[document.ID()] = document
				documents = append(documents, document)
			} else if !reflect.DeepEqual(earlier.Object, document.Object) {
				return nil, fmt.Errorf("%s would differ from one app to the next\n"+
					"  give the Policies names of their own, or the apps the same Clusters", document.ID())
			}
		}
	}
	if len(documents) == 0 {
		return nil, errors.New("no Policy has both resources and allow\n  only those can be put into API servers; name them with -f or --policy")
	}
	return documents, nil
}
