package bootstrap

import (
	"fmt"
	"slices"
	"strings"

	awsv1 "tenon.sh/tenon/api/aws/v1"
)

const al2Script = "/etc/eks/bootstrap.sh"

func renderAL2(request Request) (UserData, error) {
	script, err := al2Bootstrap(request)
	if err != nil {
		return UserData{}, err
	}
	parts, err := splitUserData(userDataOf(request.Class))
	if err != nil {
		return UserData{}, err
	}
	found, err := readCloudInit(parts)
	if err != nil {
		return UserData{}, err
	}
	calls, unparsed := shellBootstrapCalls(found.scripts)
	warnings, err := ownCallWarnings(calls, al2Script)
	if err != nil {
		return UserData{}, err
	}
	warnings = slices.Concat(warnings, found.warnings, unparsed)
	for _, config := range found.nodeConfigs {
		warnings = append(warnings, config.warnf("AL2 has no nodeadm and ignores a NodeConfig; use spec.kubelet, or the AL2023 family"))
	}
	return UserData{Data: joinMultipart(append(parts, textPart(mediaShellScript, wholeExcerpt(script)))), Warnings: warnings}, nil
}

func al2Bootstrap(request Request) (string, error) {
	flags, dns, err := scriptArguments(request)
	if err != nil {
		return "", err
	}
	cluster := request.Cluster
	if strings.HasPrefix(cluster.Name, "-") {
		return "", fmt.Errorf("the cluster's name %q would be taken for an option of %s", cluster.Name, al2Script)
	}
	lines := []string{
		al2Script + " " + quoteShell(cluster.Name),
		"--apiserver-endpoint " + quoteShell(cluster.Endpoint),
		"--b64-cluster-ca " + quoteShell(cluster.CABundle),
	}
	if strings.Contains(dns, ":") || dns == "" && strings.Contains(cluster.ServiceCIDR, ":") {
		lines = append(lines, "--ip-family ipv6")
	}
	if dns != "" {
		lines = append(lines, "--dns-cluster-ip "+quoteShell(dns))
	}
	if request.DefaultMaxPods > 0 || kubeletOf(request.Class).MaxPods != nil {
		lines = append(lines, "--use-max-pods false")
	}
	lines = append(lines, "--kubelet-extra-args "+quoteShell(flags))
	if request.Class.Spec.InstanceStorePolicy == awsv1.InstanceStorePolicyRAID0 {
		lines = append(lines, "--local-disks raid0")
	}
	return "#!/bin/bash -xe\nexec > >(tee /var/log/user-data.log) 2>&1\n" + strings.Join(lines, " \\\n  ") + "\n", nil
}

func readAL2(data []byte) (Node, error) {
	parts, err := splitUserData(string(data))
	if err != nil {
		return Node{}, err
	}
	found, err := readCloudInit(parts)
	if err != nil {
		return Node{}, err
	}
	calls, _ := shellBootstrapCalls(found.scripts)
	return nodeAfter(calls, al2Script)
}
