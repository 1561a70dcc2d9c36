package cluster

import (
	"context"
	"net/http"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Table lists the collection in the server's own columns, with each row's metadata.
func (c Collection) Table(ctx context.Context, options ListOptions) (*metav1.Table, error) {
	r := request{method: http.MethodGet, path: c.path(), query: options.query(), accept: "application/json;as=Table;g=meta.k8s.io;v=v1"}
	r.query.Set("limit", strconv.Itoa(pageSize))
	table := &metav1.Table{}
	for {
		body, err := c.client.do(ctx, r)
		if err != nil {
			return nil, err
		}
		var page metav1.Table
		if err := utiljson.Unmarshal(body, &page); err != nil || page.Kind != "Table" {
			return nil, errNotKubernetes
		}
		if table.Rows = append(table.Rows, page.Rows...); table.ColumnDefinitions == nil {
			table.ColumnDefinitions = page.ColumnDefinitions
		}
		if page.Continue == "" {
			return table, nil
		}
		r.query.Set("continue", page.Continue)
	}
}
