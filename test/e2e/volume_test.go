package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestAPodWaitsForItsClaimAndThenGetsANodeInItsVolumesZone(t *testing.T) {
	c := newCluster(t)
	c.startTenon()
	pod := newPod("db", "1")
	pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}
	c.create(newNodeClass(), newPool("default"), pod)
	c.waitForEvent("FailedScheduling", pod.Name, "its PersistentVolumeClaim data does not exist")
	c.wantClaimsEver(0)

	c.apply(`
apiVersion: v1
kind: PersistentVolume
metadata: {name: data}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  csi: {driver: disk.example.com, volumeHandle: data}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [test-zone-c]}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`)
	c.waitForRunning(pod.Name, 1)
	c.wantClaimsEver(1)
}
