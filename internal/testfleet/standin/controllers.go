package standin

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// control gives an object at once the status that controllers would bring about, so that no test has to wait.
// live is nil for a new object.
func control(object, live Object) {
	switch object := object.(type) {
	case *corev1.Namespace:
		object.Status.Phase = corev1.NamespaceActive
	case *corev1.PersistentVolumeClaim:
		object.Status.Phase = corev1.ClaimBound
	case *batchv1.Job:
		runJob(object)
	case *appsv1.Deployment:
		before, _ := live.(*appsv1.Deployment)
		rollOut(object, before)
	}
}

func broken(pod corev1.PodTemplateSpec) bool { return hasTag(pod, "broken") }

func hasTag(pod corev1.PodTemplateSpec, tag string) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return strings.HasSuffix(c.Image, ":"+tag) })
}

func runJob(job *batchv1.Job) {
	end := batchv1.JobCondition{Type: batchv1.JobComplete, Status: corev1.ConditionTrue}
	job.Status = batchv1.JobStatus{Succeeded: 1}
	if broken(job.Spec.Template) {
		end.Type = batchv1.JobFailed
		end.Reason = batchv1.JobReasonBackoffLimitExceeded
		job.Status = batchv1.JobStatus{Failed: 1}
	}
	job.Status.Conditions = []batchv1.JobCondition{end}
}

func rollOut(deployment, before *appsv1.Deployment) {
	if deployment.Spec.Replicas == nil {
		deployment.Spec.Replicas = new(int32(1))
	}
	switch {
	case before == nil:
		deployment.Generation = 1
	case equality.Semantic.DeepEqual(deployment.Spec, before.Spec):
		deployment.Generation = before.Generation
	default:
		deployment.Generation = before.Generation + 1
	}
	replicas := *deployment.Spec.Replicas
	ready := replicas
	available := appsv1.DeploymentCondition{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue}
	progress := appsv1.DeploymentCondition{
		Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable",
	}
	// Unlike a broken one, it never gives up, so only a timeout ends the wait.
	if hasTag(deployment.Spec.Template, "pending") {
		ready = 0
		available.Status = corev1.ConditionFalse
		progress.Reason = "ReplicaSetUpdated"
	}
	if broken(deployment.Spec.Template) {
		ready = 0
		available.Status = corev1.ConditionFalse
		progress.Status = corev1.ConditionFalse
		progress.Reason = "ProgressDeadlineExceeded"
	}
	deployment.Status = appsv1.DeploymentStatus{
		ObservedGeneration: deployment.Generation,
		Replicas:           replicas,
		UpdatedReplicas:    replicas,
		ReadyReplicas:      ready,
		AvailableReplicas:  ready,
		Conditions:         []appsv1.DeploymentCondition{available, progress},
	}
}

// immutableChanges knows only a Deployment's selector, which is enough to test recreation.
func immutableChanges(object, live Object) field.ErrorList {
	deployment, isDeployment := object.(*appsv1.Deployment)
	if !isDeployment {
		return nil
	}
	before := live.(*appsv1.Deployment)
	return validation.ValidateImmutableField(deployment.Spec.Selector, before.Spec.Selector, field.NewPath("spec", "selector"))
}
