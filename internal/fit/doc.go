// Package fit answers whether a pod can go somewhere, and why not.
//
// It decides once per class of identical pods, over bitsets of offers. A
// Market lists every node that the pools could launch. A Class knows which of
// those offers its labels and taints allow, and its ties to other pods. Ties
// over hostnames are counted in each node's Tally; ties over any other label
// are counted per domain, and split the class's offers into Cells.
//
// kube-scheduler is the authority on every rule. One is stricter here: hosts
// and zones that could be launched count as spread domains before they exist.
package fit
