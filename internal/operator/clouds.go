package operator

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"os"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	karpv1alpha1 "tenon.sh/tenon/api/karpenter/v1alpha1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/cloud/aws"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/cloud/sim"
	"tenon.sh/tenon/internal/controller/interruption"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/overlay"
)

// startCloud returns the provider, with its own controllers added to mgr.
func startCloud(ctx context.Context, mgr manager.Manager, config Config, d Dependencies) (cloud.Provider, error) {
	if config.AWS != nil {
		return awsCloud(ctx, mgr, config, d)
	}
	if err := sim.CheckCluster(ctx, d.Reader); err != nil {
		return nil, err
	}
	kinds, err := sim.InstalledKinds(mgr.GetRESTMapper())
	if err != nil {
		return nil, err
	}
	provider := &sim.Provider{
		Client: d.Client, Reader: d.Reader, Clock: d.Clock, Recorder: d.Recorder,
		Types: config.Sim.Catalog, BootDelay: config.Sim.BootDelay, Kinds: kinds, Overlay: overlayFrom(d.Client, config.Policy.Features),
	}
	if err := provider.SetupWithManager(ctx, mgr); err != nil {
		return nil, fmt.Errorf("starting the simulated cloud: %w", err)
	}
	return provider, nil
}

// connectAWS only reads. The provider writes once its controllers run, or it is asked to launch.
func connectAWS(ctx context.Context, cluster *rest.Config, config Config, d Dependencies) (*aws.Provider, error) {
	clients, err := awsapi.Connect(ctx, config.AWS.RateFactor)
	if err != nil {
		return nil, err
	}
	versions, err := discovery.NewDiscoveryClientForConfig(cluster)
	if err != nil {
		return nil, err
	}
	options := config.AWS.Options
	options.ReservedCapacity = !config.Policy.Gates.NoReservedCapacity
	options.ClusterCABundle = cmp.Or(options.ClusterCABundle, caBundleOf(cluster))
	return aws.New(ctx, aws.Dependencies{
		AWS: clients, Client: d.Client, Reader: d.Reader, Clock: d.Clock, Recorder: d.Recorder, Log: d.Log.With("logger", "aws"),
		Overlay: overlayFrom(d.Client, config.Policy.Features),
		KubernetesVersion: func() (string, error) {
			version, err := versions.ServerVersion()
			if err != nil {
				return "", err
			}
			return version.GitVersion, nil
		},
	}, options)
}

func awsCloud(ctx context.Context, mgr manager.Manager, config Config, d Dependencies) (cloud.Provider, error) {
	provider, err := connectAWS(ctx, mgr.GetConfig(), config, d)
	if err != nil {
		return nil, err
	}
	watcher := &interruption.Watcher{
		Client: d.Client, AWS: provider.AWS, Clock: d.Clock, Recorder: d.Recorder, Log: d.Log.With("logger", "interruption"),
		Queue: config.AWS.InterruptionQueue, Interrupted: provider.Interrupted,
	}
	if err := provider.SetupWithManager(ctx, mgr); err != nil {
		return nil, fmt.Errorf("starting the AWS provider: %w", err)
	}
	return provider, watcher.SetupWithManager(ctx, mgr)
}

func overlayFrom(cached client.Reader, features ingest.Features) cloud.Overlay {
	if !features.Overlays {
		return nil
	}
	return func(ctx context.Context, claim *karpv1.NodeClaim, types []*model.InstanceType) ([]*model.InstanceType, error) {
		var list karpv1alpha1.NodeOverlayList
		if err := cached.List(ctx, &list); err != nil {
			return nil, fmt.Errorf("listing NodeOverlays: %w", err)
		}
		return overlay.Accepted(list.Items).Apply(types, claim.Labels), nil
	}
}

// caBundleOf returns the authority that the controller itself trusts, or "".
func caBundleOf(cluster *rest.Config) string {
	data := cluster.CAData
	if len(data) == 0 && cluster.CAFile != "" {
		data, _ = os.ReadFile(cluster.CAFile) // The client has read it already.
	}
	return base64.StdEncoding.EncodeToString(data)
}
