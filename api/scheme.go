// Package api gathers the kinds that Tenon reads and writes. Its subpackages
// hold the Go types, and api/crds the definitions generated from them.
package api

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0 object crd paths=./... output:crd:dir=crds

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	autoscalingv1beta1 "tenon.sh/tenon/api/autoscaling/v1beta1"
	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	karpv1alpha1 "tenon.sh/tenon/api/karpenter/v1alpha1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
)

// NewScheme returns a scheme with Kubernetes' built-in kinds and Tenon's.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme,
		apiextensionsv1.AddToScheme,
		karpv1.AddToScheme,
		karpv1alpha1.AddToScheme,
		awsv1.AddToScheme,
		kwokv1alpha1.AddToScheme,
		autoscalingv1beta1.AddToScheme,
	)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}
