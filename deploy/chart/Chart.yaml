apiVersion: v2
name: tenon
description: A Kubernetes node autoscaler that packs by price
# A release sets both versions from its tag.
version: 0.0.0
appVersion: latest
kubeVersion: ">= 1.30.0-0"
