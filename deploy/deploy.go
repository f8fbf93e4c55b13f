// Package deploy holds the Helm chart, and its RBAC as rendered. The sandbox and the end-to-end tests apply
// these very files, so a missing permission fails a test.
package deploy

//go:generate ../hack/render-rbac

import _ "embed"

// The ServiceAccount that the manifests create for the controller.
const (
	Namespace      = "kube-system"
	ServiceAccount = "tenon"
)

//go:embed rbac.yaml
var rbac string

//go:embed rbac-sim.yaml
var simRBAC string

//go:embed rbac-aws.yaml
var awsRBAC string

//go:embed rbac-device-plugin.yaml
var devicePluginRBAC string

//go:embed rbac-read.yaml
var readRBAC string

//go:embed reservations.yaml
var reservations string

// Reservations returns the right to patch pods that reservations need, with the policy that confines it.
func Reservations() string { return reservations }

// RBAC returns the controller's ServiceAccount and permissions, as YAML documents.
func RBAC() string { return rbac }

// SimRBAC returns the namespace and the further permissions that only the simulated cloud needs.
func SimRBAC() string { return simRBAC }

// AWSRBAC returns the further permissions that only AWS needs.
func AWSRBAC() string { return awsRBAC }

// DevicePluginRBAC returns the further permissions that --nvidia-device-plugin needs.
func DevicePluginRBAC() string { return devicePluginRBAC }

// ReadRBAC returns the role, bound to nobody, of shadow mode and the commands that only look.
func ReadRBAC() string { return readRBAC }
