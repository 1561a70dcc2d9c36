package testfleet

import (
	"context"
	_ "embed"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// stages tells kwok what becomes of pods and nodes.
//
//go:embed stages.yaml
var stages string

// HoldAnnotation on a pod keeps it Pending once scheduled, so that a test can
// write the status that a kubelet would, such as ImagePullBackOff.
const HoldAnnotation = "testfleet.kubectl-fed.dev/hold"

const (
	firstNode     = "node-0"
	firstNodeCPUs = 8
)

func (c *Cluster) startControllers(ctx context.Context) error {
	kubeconfig := c.path("controllers.kubeconfig")
	if err := WriteKubeconfig(kubeconfig, Context{Name: c.Name, Config: c.configFor(controllerUser)}); err != nil {
		return err
	}
	if err := writeFiles(c.dir, c.logFiles()); err != nil {
		return err
	}
	if err := c.AddNode(firstNode, firstNodeCPUs); err != nil {
		return err
	}
	common := []string{
		"--kubeconfig=" + kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=1000", "--kube-api-burst=2000",
	}
	manager, err := c.startController("kube-controller-manager", append(common,
		// With no kubelet's heartbeat, the lifecycle controller would evict every pod.
		"--controllers=*,-node-lifecycle-controller",
		"--controller-start-interval=0",
		"--root-ca-file="+c.fleet.path("serving.crt"),
		"--service-account-private-key-file="+c.fleet.path("service-account.key"),
		"--flex-volume-plugin-dir="+c.path("volume-plugins"),
	)...)
	if err != nil {
		return err
	}
	scheduler, err := c.startController("kube-scheduler", common...)
	if err != nil {
		return err
	}
	kwok, err := c.startController("kwok",
		"--kubeconfig="+kubeconfig, "--config="+c.fleet.path("stages.yaml"), "--config="+c.path("logs.yaml"), "--manage-all-nodes",
		fmt.Sprintf("--server-address=%s:%d", loopback, c.kubeletPort))
	if err != nil {
		return err
	}
	c.stopLoadBalancers = serveLoadBalancers(c.client)
	return c.runFirstPod(ctx, manager, scheduler, kwok)
}

// logFiles give every container the same log, and the same log of a previous run.
func (c *Cluster) logFiles() map[string][]byte {
	const line = "2026-01-01T00:00:0%d.000000000Z stdout F %s\n"
	return map[string][]byte{
		"current.log":  fmt.Appendf(nil, line+line, 1, "starting", 2, "connecting to the database"),
		"previous.log": fmt.Appendf(nil, line, 0, "fatal: the database refused the connection"),
		"logs.yaml": fmt.Appendf(nil, "apiVersion: kwok.x-k8s.io/v1alpha1\nkind: ClusterLogs\nmetadata: {name: all}\n"+
			"spec:\n  logs: [{logsFile: %q, previousLogsFile: %q}]\n",
			c.path("current.log"), c.path("previous.log")),
	}
}

func (c *Cluster) startController(name string, args ...string) (*process, error) {
	controller, err := startProcess(c.dir, name, args...)
	if err == nil {
		c.controllers = append(c.controllers, controller)
	}
	return controller, err
}

// runFirstPod proves that all three programs are at work, none of which serves
// a health check here, and leaves no pod behind.
func (c *Cluster) runFirstPod(ctx context.Context, manager, scheduler, kwok *process) error {
	pods := c.client.CoreV1().Pods(metav1.NamespaceSystem)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "first"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "first", Image: "first"}}},
	}
	reached := func(condition corev1.PodConditionType) func(context.Context) error {
		return func(ctx context.Context) error {
			live, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			for _, have := range live.Status.Conditions {
				if have.Type == condition && have.Status == corev1.ConditionTrue {
					return nil
				}
			}
			return fmt.Errorf("the first pod lacks the condition %s", condition)
		}
	}
	// A pod is refused until the controller manager has made its ServiceAccount.
	if err := manager.waitUntil(ctx, func(ctx context.Context) error {
		_, err := pods.Create(ctx, pod, metav1.CreateOptions{})
		return err
	}); err != nil {
		return err
	}
	if err := scheduler.waitUntil(ctx, reached(corev1.PodScheduled)); err != nil {
		return err
	}
	if err := kwok.waitUntil(ctx, reached(corev1.PodReady)); err != nil {
		return err
	}
	return pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
}

// AddNode adds a node on which CPU is the only scarce resource. A cluster
// starts with one, "node-0", of 8 CPUs.
func (c *Cluster) AddNode(name string, cpus int) error {
	room := corev1.ResourceList{
		corev1.ResourceCPU:              *resource.NewQuantity(int64(cpus), resource.DecimalSI),
		corev1.ResourceMemory:           resource.MustParse("1Ti"),
		corev1.ResourceEphemeralStorage: resource.MustParse("1Ti"),
		corev1.ResourcePods:             resource.MustParse("10k"),
	}
	_, err := c.client.CoreV1().Nodes().Create(context.Background(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
		}},
		Status: corev1.NodeStatus{
			Capacity:        room,
			Allocatable:     room,
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: loopback}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: c.kubeletPort}},
		},
	}, metav1.CreateOptions{})
	return err
}
