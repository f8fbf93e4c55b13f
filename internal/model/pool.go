package model

import corev1 "k8s.io/api/core/v1"

// Pool is a NodePool that may launch nodes.
type Pool struct {
	Name   string
	Weight int
	// Replicas is how many nodes a static pool keeps.
	Replicas int
	// Labels go on every node of the pool: the template's, the pool's and the class's.
	Labels        map[string]string
	Requirements  Requirements
	Taints        []corev1.Taint
	StartupTaints []corev1.Taint
	// Limits caps the summed capacity of the pool's nodes.
	Limits        Resources
	InstanceTypes []*InstanceType
}
