package sandbox

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
)

const loopback = "127.0.0.1"

// etcd asks for no credentials, so it listens on sockets in the sandbox's private directory and on no port.
// It wants a socket's file name to look like host:port.
const (
	etcdClientURL = "unix://etcd-client:0"
	etcdPeerURL   = "unix://etcd-peer:0"
)

// Every component runs in the sandbox's directory, so the paths below are relative to it.

func etcdArgs() []string {
	return []string{
		"--data-dir=etcd",
		"--listen-client-urls=" + etcdClientURL,
		"--advertise-client-urls=" + etcdClientURL,
		"--listen-peer-urls=" + etcdPeerURL,
		"--initial-advertise-peer-urls=" + etcdPeerURL,
		"--initial-cluster=default=" + etcdPeerURL,
		"--enable-grpc-gateway=false",
		"--unsafe-no-fsync",
		// A lone member has no one to wait for.
		"--heartbeat-interval=50", "--election-timeout=250",
	}
}

func (s *Sandbox) apiServerArgs() []string {
	args := []string{
		"--etcd-servers=" + etcdClientURL,
		"--bind-address=" + loopback,
		"--advertise-address=" + loopback,
		"--secure-port=" + s.port,
		"--tls-cert-file=" + servingCertFile,
		"--tls-private-key-file=" + servingKeyFile,
		"--anonymous-auth=false",
		"--token-auth-file=" + tokensFile,
		"--authorization-mode=RBAC",
		// The strictest clusters check owner references against RBAC, so Tenon's role is tested that way.
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + signingKeyFile,
		"--service-account-signing-key-file=" + signingKeyFile,
		"--service-cluster-ip-range=10.96.0.0/16",
		// Endpoints cannot hold a loopback address.
		"--endpoint-reconciler-type=none",
		// Simulated nodes have no address of this type, so `kubectl logs` fails at once and dials nothing.
		"--kubelet-preferred-address-types=ExternalDNS",
		"--allow-privileged",
		"--profiling=false",
	}
	if s.options.APIServerOnly {
		// Both wait for the controller manager: one for ServiceAccounts, the other to lift the taint it adds.
		args = append(args, "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition")
	}
	return args
}

// clientArgs are common to the scheduler and the controller manager, which serve nothing and run alone.
func clientArgs() []string {
	return []string{
		"--kubeconfig=" + adminKubeconfig,
		"--secure-port=0",
		"--leader-elect=false",
		"--kube-api-qps=1000", "--kube-api-burst=2000",
	}
}

func controllerManagerArgs() []string {
	return append(clientArgs(),
		"--root-ca-file="+servingCertFile,
		"--service-account-private-key-file="+signingKeyFile,
		"--flex-volume-plugin-dir=volume-plugins",
		// Simulated kubelets renew their leases rarely, to save CPU.
		"--node-monitor-grace-period=2m",
		// Give a NotReady node its NoExecute taint at once, and not at one node in ten seconds.
		"--node-monitor-period=1s",
		"--node-eviction-rate=100", "--secondary-node-eviction-rate=100", "--large-cluster-size-threshold=0",
	)
}

// FreePort returns a loopback port that nothing listens on. It lies below the range that the system gives to
// outgoing connections, so that none of those takes it before its server starts, or while that restarts.
func FreePort() (string, error) {
	const first, count = 20000, 12000
	for range 100 {
		port := strconv.Itoa(first + rand.IntN(count))
		if listener, err := net.Listen("tcp", net.JoinHostPort(loopback, port)); err == nil {
			return port, listener.Close()
		}
	}
	return "", errors.New("found no free port on " + loopback)
}
