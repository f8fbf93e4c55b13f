package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"tenon.sh/tenon/deploy"
)

// Files in the sandbox's directory, which only its owner can read.
const (
	servingCertFile    = "serving.crt"
	servingKeyFile     = "serving.key"
	signingKeyFile     = "service-accounts.key"
	tokensFile         = "tokens.csv"
	adminKubeconfig    = "admin.kubeconfig"
	tenonKubeconfig    = "tenon.kubeconfig"
	kubeconfigEntry    = "tenon-sandbox"
	tenonTokenLifetime = 365 * 24 * time.Hour
)

// writeCredentials makes the API server's keys and the administrator's token.
func (s *Sandbox) writeCredentials() error {
	certs, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, []string{"localhost"})
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	s.config = &rest.Config{
		Host:            "https://" + net.JoinHostPort(loopback, s.port),
		BearerToken:     token,
		TLSClientConfig: rest.TLSClientConfig{CAData: certs},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	return errors.Join(
		os.WriteFile(s.path(servingCertFile), certs, 0o600),
		os.WriteFile(s.path(servingKeyFile), key, 0o600),
		os.WriteFile(s.path(signingKeyFile), signingKey, 0o600),
		os.WriteFile(s.path(tokensFile), []byte(token+",admin,admin,system:masters\n"), 0o600),
		clientcmd.WriteToFile(s.kubeconfig(token, metav1.NamespaceDefault), s.AdminKubeconfig()),
	)
}

func (s *Sandbox) writeTenonKubeconfig(ctx context.Context) error {
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tenonTokenLifetime.Seconds()))},
	}
	request, err := s.clientset.CoreV1().ServiceAccounts(deploy.Namespace).
		CreateToken(ctx, deploy.ServiceAccount, request, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("requesting a token for Tenon: %w", err)
	}
	return clientcmd.WriteToFile(s.kubeconfig(request.Status.Token, deploy.Namespace), s.TenonKubeconfig())
}

func (s *Sandbox) kubeconfig(token, namespace string) clientcmdapi.Config {
	const name = kubeconfigEntry
	return clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: s.config.Host, CertificateAuthorityData: s.config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}
}
