package cli

import (
	"strings"
	"testing"
)

const userDataInput = `apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: db}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      taints: [{key: dedicated, value: db, effect: NoSchedule}]
      requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [m5]}]
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: node
  amiSelectorTerms: [{alias: bottlerocket@latest}]
  subnetSelectorTerms: [{id: subnet-1}]
  securityGroupSelectorTerms: [{id: sg-1}]
  userData: |
    [settings.kubernetes]
    cluster-name = "mine"
`

func TestUserData(t *testing.T) {
	for name, test := range map[string]struct {
		args, old, new, stdout, stderr string
		code                           int
	}{
		"the cheapest type":    {args: "--nodepool db", stdout: "max-pods = 29", stderr: "cheapest type, m5.large"},
		"a chosen type":        {args: "--instance-type m5.xlarge", stdout: "max-pods = 58"},
		"an overridden value":  {args: "--cluster-name prod", stdout: "cluster-name = 'prod'", stderr: "warning: settings.kubernetes.cluster-name: is overridden"},
		"a versioned group":    {old: "group: karpenter.k8s.aws", new: "group: karpenter.k8s.aws/v1", stdout: "dedicated = ['db:NoSchedule']", stderr: "a cluster refuses the pool"},
		"a file for the CA":    {args: "--cluster-ca-bundle ca.crt", stderr: "not base64", code: 2},
		"a bare endpoint":      {args: "--cluster-endpoint api.invalid", stderr: "https://", code: 2},
		"an unknown pool":      {args: "--nodepool web", stderr: "write one of db", code: 2},
		"a type it cannot use": {args: "--instance-type c5.large", stderr: "does not meet the requirements of NodePool db", code: 2},
		"a missing class":      {old: "name: default}\n      taints", new: "name: other}\n      taints", stderr: "has none named other", code: 2},
		"invalid user data":    {old: `"mine"`, new: "mine", stderr: "spec.userData: line 2, column 16", code: 2},
	} {
		t.Run(name, func(t *testing.T) {
			input := strings.NewReader(strings.Replace(userDataInput, test.old, test.new, 1))
			stdout, stderr, code := execute(t.Context(), input, "userdata -f - "+test.args)
			if code != test.code || !strings.Contains(stdout, test.stdout) || !strings.Contains(stderr, test.stderr) || code != 0 && stdout != "" {
				t.Errorf("exit %d with:\n%s\nand:\n%s\nwant exit %d with %q and %q", code, stdout, stderr, test.code, test.stdout, test.stderr)
			}
		})
	}
}

func TestOtherCommandsNoteUserDataWarnings(t *testing.T) {
	for _, command := range []string{"plan", "device-plugin"} {
		_, stderr, code := execute(t.Context(), strings.NewReader(userDataInput), command+" -f -")
		if want := "note: EC2NodeClass default: settings.kubernetes.cluster-name: is overridden"; code != 0 || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d with:\n%s\nwant %q", command, code, stderr, want)
		}
	}
}
