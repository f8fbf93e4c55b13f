// Package top shows a cluster's nodes and pending pods in a terminal.
package top

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/offline"
	"tenon.sh/tenon/internal/plan"
)

// Frame is the cluster at one moment, and the output of `tenon top -o json`.
type Frame struct {
	HourlyCost float64   `json:"hourlyCost"`
	Nodes      []Node    `json:"nodes"`
	Pending    []Pending `json:"pendingPods"`
}

// Node has its pods' requests in percent of its allocatable.
type Node struct {
	Name          string  `json:"name"`
	NodePool      string  `json:"nodePool"`
	InstanceType  string  `json:"instanceType"`
	Zone          string  `json:"zone"`
	CapacityType  string  `json:"capacityType"`
	Phase         string  `json:"phase"`
	Pods          int     `json:"pods"`
	CPUPercent    int     `json:"cpuPercent"`
	MemoryPercent int     `json:"memoryPercent"`
	HourlyPrice   float64 `json:"hourlyPrice"`
}

// Pending is a pod that needs room.
type Pending struct {
	Pod        string `json:"pod"`
	WaitingFor string `json:"waitingFor"`
}

// Take lists the nodes dearest first, and the pods that have no place first.
func Take(c *offline.Cluster, options plan.Options) (*Frame, error) {
	snapshot, err := c.Snapshot()
	if err != nil {
		return nil, err
	}
	f := &Frame{Nodes: []Node{}, Pending: []Pending{}}
	prices, guards := fit.Prices(snapshot), c.Guards(c.Now, false)
	var cost model.Price
	for _, node := range snapshot.Nodes {
		requests, _ := node.Requests()
		cost += prices[node]
		f.Nodes = append(f.Nodes, Node{
			Name:          node.Title(),
			NodePool:      node.Pool,
			InstanceType:  node.Labels[corev1.LabelInstanceTypeStable],
			Zone:          node.Labels[corev1.LabelTopologyZone],
			CapacityType:  node.Labels[karpv1.LabelCapacityType],
			Phase:         guards.Phase(node),
			Pods:          len(node.Pods),
			CPUPercent:    node.Percent(corev1.ResourceCPU, requests[corev1.ResourceCPU]),
			MemoryPercent: node.Percent(corev1.ResourceMemory, requests[corev1.ResourceMemory]),
			HourlyPrice:   prices[node].Dollars(),
		})
	}
	f.HourlyCost = cost.Dollars()
	slices.SortFunc(f.Nodes, func(a, b Node) int {
		return cmp.Or(cmp.Compare(b.HourlyPrice, a.HourlyPrice), cmp.Compare(a.Name, b.Name))
	})

	decided := plan.Fleet(snapshot, options)
	add := func(what string, pods ...*model.Pod) {
		for _, pod := range pods {
			if pod.Buffer == "" {
				f.Pending = append(f.Pending, Pending{pod.Key(), what})
			}
		}
	}
	for _, refusal := range decided.Unschedulable {
		add("no place: "+refusal.Reason.String(), refusal.Pod)
	}
	for _, node := range decided.NewNodes {
		add("a new "+node.Type.Name+" in NodePool "+node.Pool.Name, node.Pods...)
	}
	for _, assignment := range decided.Existing {
		add("node "+assignment.Node.Title(), assignment.Pods...)
	}
	return f, nil
}
