package testfleet

import (
	"fmt"

	"k8s.io/client-go/rest"
)

// AdminUser is the user of [Cluster.Config] and of the fleet's kubeconfig.
const AdminUser = "admin"

const (
	controllerUser = "controller"
	// poolSize is fixed because the server reads its token file only once.
	poolSize = 5000
)

// User is someone that no other caller was given, so that tests sharing a
// cluster each see only their own [Cluster.Requests].
type User struct {
	// Name is what RBAC subjects and the audit log call the user.
	Name string
	// Config logs in with a bearer token, and has no client-side rate limit.
	Config *rest.Config
}

// NewAdmin returns a new user who may do everything.
func (c *Cluster) NewAdmin() User { return c.takeUser("admin") }

// NewUser returns a new user with no rights beyond discovery, until a binding grants some.
func (c *Cluster) NewUser() User { return c.takeUser("user") }

func (c *Cluster) takeUser(prefix string) User {
	number := c.usersTaken.Add(1)
	if number > poolSize {
		panic(fmt.Sprintf("testfleet: cluster %q has only %d users", c.Name, poolSize))
	}
	name := fmt.Sprintf("%s-%d", prefix, number)
	return User{Name: name, Config: c.configFor(name)}
}

func (c *Cluster) token(user string) string { return user + "." + c.secret }

func (c *Cluster) configFor(user string) *rest.Config {
	return &rest.Config{
		Host:            "https://" + loopback + ":" + c.port,
		BearerToken:     c.token(user),
		TLSClientConfig: rest.TLSClientConfig{CAData: c.fleet.certificate},
		QPS:             -1,
	}
}

func (c *Cluster) tokenFile() []byte {
	var file []byte
	add := func(user, group string) {
		file = fmt.Appendf(file, "%s,%s,%s,%s\n", c.token(user), user, user, group)
	}
	add(AdminUser, "system:masters")
	add(controllerUser, "system:masters")
	for number := 1; number <= poolSize; number++ {
		add(fmt.Sprintf("admin-%d", number), "system:masters")
		add(fmt.Sprintf("user-%d", number), "users")
	}
	return file
}
