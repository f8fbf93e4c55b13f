package awssim

const clusterEndpoint = "https://simulated-cluster.invalid"

// named is the input of a REST call, whose path names one thing.
type named struct{ Name string }

func (s *Server) clusterARN() string {
	return "arn:aws:eks:" + Region + ":" + accountID + ":cluster/" + s.account.Cluster
}

func (s *Server) describeCluster(in *named) (map[string]any, error) {
	if in.Name != s.account.Cluster {
		return nil, refuse("ResourceNotFoundException", "No cluster found for name: %s.", in.Name)
	}
	return map[string]any{"cluster": map[string]any{
		"name":                    in.Name,
		"arn":                     s.clusterARN(),
		"version":                 s.account.KubernetesVersion,
		"endpoint":                clusterEndpoint,
		"certificateAuthority":    map[string]string{"data": "c2ltdWxhdGVk"},
		"kubernetesNetworkConfig": map[string]string{"serviceIpv4Cidr": "10.100.0.0/16"},
	}}, nil
}

func (s *Server) managedResource(in *named) (map[string]any, error) {
	if in.Name != s.clusterARN() {
		return nil, deny("zonal shift on %s", in.Name)
	}
	shifts := []map[string]string{}
	for _, zone := range s.account.ShiftedZones {
		shifts = append(shifts, map[string]string{"appliedStatus": "APPLIED", "awayFrom": zone})
	}
	return map[string]any{"arn": in.Name, "zonalShifts": shifts}, nil
}
