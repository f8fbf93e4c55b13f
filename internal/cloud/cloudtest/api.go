package cloudtest

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/controller/index"
)

// NewAPI returns an in-memory API with the kinds and indexes that providers and
// their callers use. It leaves out field management, so that a test can afford thousands.
func NewAPI(objects ...client.Object) client.WithWatch {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(corev1.AddToScheme, karpv1.AddToScheme, awsv1.AddToScheme, kwokv1alpha1.AddToScheme)
	utilruntime.Must(kinds.AddToScheme(scheme))

	builder := fake.NewClientBuilder().
		WithScheme(scheme).
		WithObjectTracker(clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())).
		WithStatusSubresource(&karpv1.NodeClaim{}, &karpv1.NodePool{}, &awsv1.EC2NodeClass{}, &kwokv1alpha1.KWOKNodeClass{}).
		WithObjects(objects...)
	for _, i := range index.All() {
		builder = builder.WithIndex(i.Object, i.Field, i.Extract)
	}
	return builder.Build()
}
