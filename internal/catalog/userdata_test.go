package catalog

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

const kubeletOfNodeConfig = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  kubelet: "

func typesWith(t *testing.T, c *Catalog, family awsv1.AMIFamily, userData string) []*model.InstanceType {
	t.Helper()
	types, err := c.InstanceTypes(ec2Ref(), &awsv1.EC2NodeClass{Spec: awsv1.EC2NodeClassSpec{AMIFamily: family, UserData: &userData}})
	if err != nil {
		t.Fatal(err)
	}
	return types
}

func TestUserDataChangesFigures(t *testing.T) {
	c := builtin(t)
	for _, test := range []struct {
		family         awsv1.AMIFamily
		userData, want string
	}{
		{awsv1.AMIFamilyBottlerocket, "settings.kubernetes.reserved-cpus = '1'", "29 1 6903Mi 17Gi"},
		{awsv1.AMIFamilyBottlerocket, "settings.kubernetes.reserved-cpus = '0-3'", "not offered"},
		{awsv1.AMIFamilyAL2023, kubeletOfNodeConfig + "{config: {reservedSystemCPUs: '0', systemReserved: {cpu: 500m}}}", "29 1 6903Mi 17Gi"},
		{awsv1.AMIFamilyAL2023, kubeletOfNodeConfig + "{config: {reservedSystemCPUs: '0'}, flags: [--reserved-cpus=2]}", "not offered"},
		{awsv1.AMIFamilyCustom, kubeletOfNodeConfig + "{config: {maxPods: 110}}", "110 1930m 6903Mi 17Gi"},
		{awsv1.AMIFamilyCustom, "settings.kubernetes.max-pods = 110", "110 1930m 6012Mi 17Gi"},
	} {
		if got := figures(find(typesWith(t, c, test.family, test.userData), "m5.large")); got != test.want {
			t.Errorf("m5.large with %s %q = %s, want %s", test.family, test.userData, got, test.want)
		}
	}
}

func TestUserDataTaintsReachThePool(t *testing.T) {
	const userData = kubeletOfNodeConfig + "{flags: ['--register-with-taints=own=a:NoSchedule,both=theirs:NoSchedule,agent:NoExecute,karpenter.sh/unregistered:NoExecute']}"
	pool := &karpv1.NodePool{}
	spec := &pool.Spec.Template.Spec
	spec.Taints, _ = taint.ParseList("both=ours:NoSchedule")
	spec.StartupTaints, _ = taint.ParseList("agent:NoExecute")
	for family, list := range map[awsv1.AMIFamily]string{
		awsv1.AMIFamilyAL2023: "both=ours:NoSchedule,own=a:NoSchedule",
		awsv1.AMIFamilyCustom: "both=ours:NoSchedule",
	} {
		want, _ := taint.ParseList(list)
		if diff := cmp.Diff(want, ingest.Pool(pool, typesWith(t, builtin(t), family, userData)).Taints); diff != "" {
			t.Errorf("%s (-want +got):\n%s", family, diff)
		}
	}
}
