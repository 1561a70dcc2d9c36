package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
)

// ErrUnreachable is why a cluster is lost that does not answer.
var ErrUnreachable = errors.New("unreachable")

// briefAttempts bounds the retries of faults that are as likely to last as to
// pass: a dead aggregated API answers 503 for ever.
const briefAttempts = 5

// retry runs attempt until it succeeds, fails for good or has used up one
// timeout. Every write that this plugin sends is idempotent or has a
// precondition, so one whose answer was lost is safe to send again.
func (c *Client) retry(ctx context.Context, attempt func(ctx context.Context, token string) error) error {
	token, err := c.token(ctx, "")
	if err != nil {
		return err
	}
	start := time.Now()
	bounded, cancel := withTimeout(ctx, c.timeout)
	defer cancel()
	backoff := wait.Backoff{Duration: 40 * time.Millisecond, Factor: 2, Jitter: 0.3, Steps: 6}
	for attempts := 1; ; attempts++ {
		err := attempt(bounded, token)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case bounded.Err() != nil:
			return c.timedOut(start)
		case apierrors.IsUnauthorized(err) && c.login != nil && attempts < briefAttempts:
			refused := token
			if token, err = c.token(ctx, refused); err != nil {
				return err
			}
			if token != refused {
				continue
			}
			return c.giveUp(apierrors.NewUnauthorized(""))
		case !c.worthRetrying(err, attempts):
			return c.giveUp(err)
		}
		pause := backoff.Step()
		if seconds, ok := apierrors.SuggestsClientDelay(err); ok {
			pause = max(pause, time.Duration(seconds)*time.Second)
		}
		if c.timeout > 0 && time.Since(start)+pause >= c.timeout {
			return c.giveUp(err)
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (c *Client) token(ctx context.Context, refused string) (string, error) {
	if c.login == nil {
		return "", nil
	}
	credential, err := c.login.credential(ctx, refused)
	if err != nil && ctx.Err() == nil {
		c.lose(err)
	}
	return credential.Token, err
}

func (c *Client) worthRetrying(err error, attempts int) bool {
	brief := attempts < briefAttempts
	var refused *apierrors.StatusError
	if !errors.As(err, &refused) {
		// A server that has answered before may be restarting.
		if c.lastAnswer.Load() != 0 && c.timeout > 0 {
			return true
		}
		return brief && (utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) || strings.Contains(err.Error(), "stream error"))
	}
	_, invited := apierrors.SuggestsClientDelay(err)
	switch refused.ErrStatus.Code {
	case http.StatusTooManyRequests:
		return true
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return brief || invited
	case http.StatusInternalServerError:
		// An unknown field gives 500 too, and would give it again.
		return brief && (invited || apierrors.IsServerTimeout(err) || strings.Contains(err.Error(), "etcdserver:"))
	}
	return false
}

// giveUp returns a request's last error, and loses the cluster if no other
// request could fare better.
func (c *Client) giveUp(err error) error {
	var refused *apierrors.StatusError
	switch {
	case apierrors.IsUnauthorized(err):
		c.lose(fmt.Errorf("unauthorized: the server refused the credentials of context %q; log in again", c.context))
	case errors.As(err, &refused):
		return err
	default:
		c.lose(fmt.Errorf("%w: %w", ErrUnreachable, err))
	}
	return c.Lost()
}

// timedOut tells one slow request, such as one that a webhook holds, from a
// server that has stopped answering.
func (c *Client) timedOut(start time.Time) error {
	err := fmt.Errorf("no answer within %s; check the cluster, or raise --request-timeout", c.timeout)
	if c.lastAnswer.Load() < start.Add(c.timeout/2).UnixNano() {
		return c.giveUp(err)
	}
	return err
}
