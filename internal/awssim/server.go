// Package awssim is an AWS account on a loopback port. It speaks the wire protocols of EC2, IAM, SSM, SQS, EKS, the
// price list and zonal shift, allows what Karpenter's stock IAM policy allows, and boots simulated Nodes from user data.
package awssim

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"golang.org/x/time/rate"

	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/model"
)

const (
	dummyCredential = "simulated"
	maxRequestBytes = 1 << 20
)

// Server is a running account. It is safe for concurrent use.
type Server struct {
	// URL is the endpoint of every service.
	URL string

	http    *http.Server
	log     *slog.Logger
	types   []*model.InstanceType
	catalog *catalog.Catalog

	mu        sync.Mutex
	account   Account
	serial    int
	buckets   map[string]*rate.Limiter
	calls     map[string]int
	throttled int
	hooks     map[string]func() bool
	published map[string]publishedImage
	templates map[string]*template
	fleets    map[string]fleet
	instances []*Instance
	profiles  map[string]*profile
	queue     []*message
}

// Start listens on a free loopback port until Close.
func Start(account Account, log *slog.Logger) (*Server, error) {
	s := &Server{
		log: log, account: account, buckets: map[string]*rate.Limiter{}, calls: map[string]int{}, hooks: map[string]func() bool{},
		published: map[string]publishedImage{}, templates: map[string]*template{}, fleets: map[string]fleet{}, profiles: map[string]*profile{},
	}
	var err error
	if s.catalog, err = catalog.Load(""); err != nil {
		return nil, err
	}
	if s.types, err = s.catalog.EC2Types(catalog.Settings{}); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/", s.serveAWS)
	s.addControls(mux)
	s.URL, s.http = "http://"+listener.Addr().String(), &http.Server{Handler: http.MaxBytesHandler(mux, maxRequestBytes), ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }() // It returns at Close.
	return s, nil
}

// Close stops the server and cuts its connections.
func (s *Server) Close() error { return s.http.Close() }

// Config points the SDK at the account, and at nothing else.
func (s *Server) Config() aws.Config { return ConfigFor(s.URL) }

// ConfigFor is Config for any endpoint.
func ConfigFor(endpoint string) aws.Config {
	return aws.Config{
		Region:       Region,
		BaseEndpoint: &endpoint,
		Credentials:  credentials.NewStaticCredentialsProvider(dummyCredential, dummyCredential, ""),
	}
}

// Environment does as Config for a child process. It leaves out the user's own AWS settings.
func (s *Server) Environment() []string {
	return append(slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "AWS_") }), s.Variables()...)
}

// Variables are what Environment adds.
func (s *Server) Variables() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + s.URL, "AWS_REGION=" + Region, "AWS_ACCESS_KEY_ID=" + dummyCredential, "AWS_SECRET_ACCESS_KEY=" + dummyCredential,
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s-%017x", prefix, s.serial)
}
