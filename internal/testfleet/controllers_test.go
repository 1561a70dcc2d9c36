package testfleet_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

func podTemplate(name, cpu string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "main", Image: "example.com/app:1",
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}},
		}}},
	}
}

func TestPodsRunWhereTheyFit(t *testing.T) {
	cluster := sharedCluster(t)
	ctx, client := t.Context(), clientFor(t, cluster.Config)
	deployments := client.AppsV1().Deployments("default")
	template := podTemplate("wide", "1")
	_, err := deployments.Create(ctx, &appsv1.Deployment{ObjectMeta: template.ObjectMeta, Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(10)), Selector: &metav1.LabelSelector{MatchLabels: template.Labels}, Template: template,
	}}, metav1.CreateOptions{})
	check(t, err)
	available := func() int32 {
		live, err := deployments.Get(ctx, "wide", metav1.GetOptions{})
		check(t, err)
		return live.Status.AvailableReplicas
	}
	pods := func(fields string) int {
		list, err := client.CoreV1().Pods("default").List(ctx, metav1.ListOptions{LabelSelector: "app=wide", FieldSelector: fields})
		check(t, err)
		return len(list.Items)
	}

	eventually(t, "8 pods run and 2 have no node", func() bool { return available() == 8 && pods("spec.nodeName=") == 2 })
	check(t, cluster.AddNode("more", 2))
	eventually(t, "all 10 run", func() bool { return available() == 10 })
	check(t, deployments.Delete(ctx, "wide", metav1.DeleteOptions{}))
	eventually(t, "the pods are gone", func() bool { return pods("") == 0 })
}

func TestJobsFinishUnlessHeld(t *testing.T) {
	ctx, client := t.Context(), clientFor(t, sharedCluster(t).Config)
	jobs := client.BatchV1().Jobs("default")
	create := func(name string, annotations map[string]string) {
		template := podTemplate(name, "0")
		template.Annotations = annotations
		template.Spec.RestartPolicy = corev1.RestartPolicyNever
		_, err := jobs.Create(ctx, &batchv1.Job{ObjectMeta: template.ObjectMeta, Spec: batchv1.JobSpec{Template: template}}, metav1.CreateOptions{})
		check(t, err)
	}
	heldAndScheduled := func() bool {
		list, err := client.CoreV1().Pods("default").List(ctx,
			metav1.ListOptions{LabelSelector: "app=held", FieldSelector: "spec.nodeName!=,status.phase=Pending"})
		check(t, err)
		return len(list.Items) == 1
	}

	create("held", map[string]string{testfleet.HoldAnnotation: "true"})
	eventually(t, "the held pod has a node", heldAndScheduled)
	create("free", nil)
	eventually(t, "the other Job is complete", func() bool {
		live, err := jobs.Get(ctx, "free", metav1.GetOptions{})
		check(t, err)
		return live.Status.CompletionTime != nil
	})
	if !heldAndScheduled() {
		t.Error("the held pod left Pending")
	}
}

func TestLoadBalancersGetAnAddressUnlessTheyHaveAClass(t *testing.T) {
	services := clientFor(t, sharedCluster(t).Config).CoreV1().Services("default")
	create := func(name string, class *string) {
		_, err := services.Create(t.Context(), &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.ServiceSpec{
			Type: corev1.ServiceTypeLoadBalancer, LoadBalancerClass: class, Ports: []corev1.ServicePort{{Port: 80}},
		}}, metav1.CreateOptions{})
		check(t, err)
	}
	hasAddress := func(name string) bool {
		live, err := services.Get(t.Context(), name, metav1.GetOptions{})
		check(t, err)
		return len(live.Status.LoadBalancer.Ingress) > 0
	}
	create("classed", new("example.com/other"))
	create("plain", nil)
	eventually(t, "the Service has an address", func() bool { return hasAddress("plain") })
	if hasAddress("classed") {
		t.Error("a Service with a class got an address")
	}
}
