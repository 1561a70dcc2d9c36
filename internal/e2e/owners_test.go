package e2e

import (
	"encoding/base64"
	"testing"
)

func TestOwnersGroupsTheClustersThatAgree(t *testing.T) {
	u := newUser(t)
	u.files(app("us", "eu", "ap"), deployment("web", "replicas: 1", ""))
	u.json(0, "apply", "--wait", "--clusters", "us,eu")
	u.wantNoWrite(func() {
		u.fed(0, "owners", "deploy/web").says("deployment/web on us, eu", ".spec kubectl-fed/app.$NS", ".status ", "(status)", "ap: deployment/web is missing").
			omits(".spec.", ".status.")
	})

	u.kubectl("eu", "scale", "deployment/web", "--replicas", "2")
	u.fed(0, "owners", "deploy/web").says("deployment/web on us\n", "deployment/web on eu\n", ".spec.replicas kubectl (scale)", ".spec.template kubectl-fed/app.$NS")
	u.fed(0, "owners", "deploy/web", "--manager", "kubectl").says("# deployment/web on eu", "replicas: 2", "us: kubectl has no entry").omits("image")
	u.json(0, "owners", "deploy/web").says(`"path": ".spec.replicas"`, `"subresource": "scale"`).has("ap", "deployment/web", "Missing")
	u.fed(1, "owners", "deploy/web", "--manager", "kubctl").says(`did you mean "kubectl"?`)
	u.fed(2, "owners").says("TYPE/NAME")

	u.actAs("eu", u.cluster("eu").NewUser())
	u.fed(1, "owners", "deploy/web").says("deployment/web on us", "error: eu:", "forbidden")
}

func TestOwnersHidesASecretsValues(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), secret("db", "password: hunter2"))
	u.colleague("us", "apply", namespace, secret("db", "password: hunter2"))
	for _, format := range [][]string{nil, {"-o", "json"}, {"-o", "yaml"}} {
		u.fed(0, append([]string{"owners", "secret/db", "--manager", "kubectl-client-side-apply"}, format...)...).
			says("password", "last-applied-configuration", "***").omits("hunter2", base64.StdEncoding.EncodeToString([]byte("hunter2")))
	}
}
