package bootstrap

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	awsv1 "tenon.sh/tenon/api/aws/v1"
)

func TestSlips(t *testing.T) {
	const (
		rocket, custom = awsv1.AMIFamilyBottlerocket, awsv1.AMIFamilyCustom
		kubernetes     = "[settings.kubernetes]\n"
		nvidia         = "[settings.kubelet-device-plugins.nvidia]\n"
		slicing        = nvidia + "device-sharing-strategy = 'time-slicing'\n"
		mention        = "\n# karpenter.sh/unregistered\n"
	)
	for _, test := range []struct {
		family                   awsv1.AMIFamily
		userData, warns, refuses string
	}{
		{family: rocket, userData: kubernetes + "node-labels.'karpenter.sh/initialized' = 'true'", refuses: "is Tenon's to set"},
		{family: al2023, userData: kubeletConfig("{flags: [--node-labels=karpenter.sh/registered=true]}"), refuses: "is Tenon's to set"},
		{family: rocket, userData: kubernetes + "kube-reserved.memory = '1GB'", refuses: "line 2, column 15: settings.kubernetes.kube-reserved.memory must be a quantity"},
		{family: rocket, userData: kubernetes + "eviction-hard.'memory.available' = '120%'", refuses: "line 2"},
		{family: rocket, userData: kubernetes + "reserved-cpus = '3-0'", refuses: "reserved-cpus must be a list"},
		{family: al2023, userData: kubeletConfig("{config: {reservedSystemCPUs: 0-99999999999}}"), refuses: "must be a list of CPUs"},
		{family: al2023, userData: kubeletConfig("{flags: [--reserved-cpus=all]}"), refuses: "must be a list of CPUs"},
		{family: rocket, userData: "[settings.kubernetes.node-labels]\nexample.com/team = 'a'", refuses: `needs quotes; write "example.com/team"`},
		{family: windows, userData: "echo hi\n<persist>true</persist>", refuses: "line 2, column 1"},
		{family: windows, userData: "#!/bin/bash\necho hi", warns: "as PowerShell"},
		{family: al2023, userData: "#!/bin/bash\necho hi\n---\n" + configHead, warns: "multipart"},
		{family: al2023, userData: "#!/bin/bash\ncat >/tmp/a <<EOF\n---\n" + configHead + "EOF\n"},
		{family: rocket, userData: nvidia + "device-sharing-strategy = 'timeslicing'", warns: `write "time-slicing"`},
		{family: rocket, userData: nvidia + "time-slicing.replicas = 4", warns: "no effect without"},
		{family: rocket, userData: slicing, warns: "nvidia.com/gpu.shared"},
		{family: rocket, userData: slicing + "time-slicing.rename-by-default = true"},
		{family: rocket, userData: nvidia + "device-partitioning-strategy = 'mig'", warns: "MIG"},
		{family: rocket, userData: kubernetes + "maxPods = 5", warns: "settings.kubernetes.max-pods?"},
		{family: rocket, userData: "[kubernetes]\nmax-pods = 5", warns: "write [settings.kubernetes]"},
		{family: rocket, userData: "# mine [settings.kubernetes] max-pods = 5\n", warns: "folded"},
		{family: rocket, userData: "# [settings.kubernetes]\n# max-pods = 5\n"},
		{family: al2023, userData: "#!/bin/bash yum install -y jq echo hi\n", warns: "folded"},
		{family: al2, userData: "#!/usr/bin/env bash set -e echo hi\n", warns: "folded"},
		{family: al2, userData: "#!/bin/bash -euo pipefail\necho hi\n"},
		{family: al2, userData: "#!/bin/bash -x -e\necho hi\n"},
		{family: custom, userData: kubernetes + "max-pods = " + mention, warns: "looks like Bottlerocket's TOML"},
		{family: custom, userData: kubernetes + "max-pods = 'many'" + mention, warns: "line 2, column 1"},
		{family: custom, userData: kubeletConfig("{config: {maxPods: many}}") + mention, warns: "looks like a NodeConfig"},
		{family: custom, userData: "#!/bin/bash\n/etc/eks/bootstrap.sh a --kubelet-extra-args --max-pods=many" + mention, warns: "looks like a call"},
		{family: custom, userData: "#!/bin/bash\njoin-cluster" + mention},
	} {
		rendered, err := Render(familyRequest(test.family, test.userData))
		if _, placed := errors.AsType[*SyntaxError](err); (err != nil) != (test.refuses != "") || err != nil && (!placed || !strings.Contains(err.Error(), test.refuses)) {
			t.Errorf("%s %q: got the error %v, want %q", test.family, test.userData, err, test.refuses)
		}
		if got := fmt.Sprint(rendered.Warnings); !strings.Contains(got, test.warns) || test.warns == "" && len(rendered.Warnings) > 0 {
			t.Errorf("%s %q: got the warnings %s, want %q", test.family, test.userData, got, test.warns)
		}
	}
}
