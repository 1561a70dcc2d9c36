package health

import (
	"time"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

const (
	// provisionerAnnotation is set on a claim once a volume has been asked for.
	provisionerAnnotation = "volume.kubernetes.io/storage-provisioner"
	// selectedNodeAnnotation is set by the scheduler for the first pod that uses a claim.
	selectedNodeAnnotation = "volume.kubernetes.io/selected-node"
	// provisioningDelay is ample time to ask for a volume, where the class binds at once.
	provisioningDelay = 5 * time.Second
)

// ofClaim cannot tell a class that waits for the first consumer from one that does
// not exist: the claim looks the same, so the message names both. OfIdleClaim can.
func ofClaim(live *unstructured.Unstructured) Health {
	class := text(live, "spec", "storageClassName")
	provisioner := text(live, "metadata", "annotations", provisionerAnnotation)
	switch phase := text(live, "status", "phase"); {
	case phase == "Bound":
		return ready("")
	case phase == "Lost":
		return failed("its volume is lost")
	case provisioner != "":
		return progressing("not bound: waiting for " + provisioner + " to provision a volume")
	case text(live, "spec", "volumeName") != "":
		return progressing("not bound: waiting for volume " + text(live, "spec", "volumeName"))
	case text(live, "metadata", "annotations", selectedNodeAnnotation) != "":
		return progressing("not bound: a pod waits for it")
	case class != "":
		return progressing("not bound: storage class " + class + " waits for a pod to use the claim, or does not exist")
	default:
		return progressing("not bound: it has no storage class, and no volume matches")
	}
}

// IdleClaimClass returns the storage class of an unbound claim for which nothing
// has begun to find a volume. For any other object it returns "".
func IdleClaimClass(live *unstructured.Unstructured) string {
	if live.GroupVersionKind().GroupKind() != manifest.VolumeClaim || text(live, "status", "phase") != "Pending" {
		return ""
	}
	annotations := live.GetAnnotations()
	if annotations[provisionerAnnotation] != "" || annotations[selectedNodeAnnotation] != "" || text(live, "spec", "volumeName") != "" {
		return ""
	}
	return text(live, "spec", "storageClassName")
}

// OfIdleClaim judges an idle claim by its class, which is nil if it does not exist.
// To wait for a claim that waits for a pod would hold back that very pod.
func OfIdleClaim(live, class *unstructured.Unstructured) Health {
	name := IdleClaimClass(live)
	switch {
	case class == nil:
		return progressing("not bound: storage class " + name + " does not exist")
	case text(class, "volumeBindingMode") == string(storagev1.VolumeBindingWaitForFirstConsumer):
		return ready("not bound until a pod that uses it is scheduled")
	default:
		return progressing("not bound: waiting for a volume of storage class " + name)
	}
}

// OfIdleClaimAlone judges an idle claim for a user who may not read its class.
func OfIdleClaimAlone(live *unstructured.Unstructured, now time.Time) Health {
	if now.Sub(live.GetCreationTimestamp().Time) < provisioningDelay {
		return ofClaim(live)
	}
	return ready("not bound: taken to wait for a pod, since you may not read storage class " + IdleClaimClass(live))
}
