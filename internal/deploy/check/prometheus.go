package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/gate"
)

func ask(ctx context.Context, query fleet.Query) (fault string) {
	address, err := url.Parse(query.Address)
	if err != nil {
		// The error quotes the address, with its password.
		return "the address of Prometheus is not valid"
	}
	samples, err := fetch(ctx, query)
	if err != nil {
		fault = withoutLogin(cmp.Or(context.Cause(ctx), err), address.User)
	} else if fault = gate.OutOfBounds(query, samples); fault == "" {
		return ""
	}
	address.User = nil
	return fmt.Sprintf("%s; asked %s for %s", fault, address, query.Query)
}

// withoutLogin drops the address that net/http puts in an error, and a password that the server has quoted.
func withoutLogin(err error, login *url.Userinfo) string {
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err.Error()
	}
	if password, _ := login.Password(); password != "" {
		return strings.ReplaceAll(err.Error(), password, "***")
	}
	return err.Error()
}

func fetch(ctx context.Context, query fleet.Query) (samples []gate.Sample, _ error) {
	client, err := api.NewClient(api.Config{Address: query.Address})
	if err != nil {
		return nil, err
	}
	// Without a time the server uses its own clock, so ours need not agree with it.
	result, _, _, err := prometheus.NewAPI(client).Query(ctx, query.Query, time.Time{})
	if err != nil {
		return nil, err
	}
	switch result := result.(type) {
	case *model.Scalar:
		return []gate.Sample{{Value: float64(result.Value)}}, nil
	case model.Vector:
		for _, series := range result {
			if series.Histogram != nil {
				return nil, errors.New("the result is a histogram, not a number")
			}
			sample := gate.Sample{Value: float64(series.Value)}
			if len(series.Metric) > 0 {
				sample.Series = series.Metric.String()
			}
			samples = append(samples, sample)
		}
		return samples, nil
	}
	return nil, errors.New("the result is neither a scalar nor an instant vector")
}
