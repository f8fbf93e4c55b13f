package cli

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/bootstrap"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/deviceplugin"
	"tenon.sh/tenon/internal/eksctl"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/offline"
)

// pluginSurvey is the pools and node groups of some files that need the device plugin.
// Its notes say why the others do not.
type pluginSurvey struct {
	*offline.Cluster
	groups   []deviceplugin.Group
	warnings []string
}

func (s *pluginSurvey) read(flags devicePluginFlags, stdin io.Reader) (err error) {
	if s.Cluster, err = offline.Read(manifest.Sources{Paths: flags.paths, Stdin: stdin}, flags.catalog, time.Now()); err != nil {
		return err
	}
	var configs []*manifest.Document
	for _, document := range s.Input.Documents {
		if pool, ok := document.Object.(*karpv1.NodePool); ok {
			if err := s.addPool(document, pool); err != nil {
				return err
			}
		} else if eksctl.IsClusterConfig(document) {
			configs = append(configs, document)
		}
	}
	if len(configs) == 0 && len(s.Input.Objects.NodePools) == 0 {
		return errors.New("the input has no NodePool and no eksctl ClusterConfig; add one with -f")
	}
	if len(configs) == 0 {
		return nil
	}
	// Package manifest lists ClusterConfigs among the kinds that nobody reads.
	s.Notes = slices.DeleteFunc(s.Notes, func(note string) bool { return strings.HasPrefix(note, "passed over ") })
	return s.addNodeGroups(configs)
}

func (s *pluginSurvey) addPool(document *manifest.Document, pool *karpv1.NodePool) error {
	ref := pool.Spec.Template.Spec.NodeClassRef
	types, err := s.InstanceTypes(ref)
	if errors.Is(err, catalog.ErrUnknownKind) {
		s.warnings = append(s.warnings, document.Errorf("spec.template.spec.nodeClassRef", "%v; the pool is left out", err).Error())
		return nil
	}
	if err != nil {
		return document.Errorf("spec.template.spec.nodeClassRef", "%v", err)
	}
	if err := offline.ValidatePool(document, pool); err != nil {
		return err
	}
	s.NoteUserData(pool)
	compact := ingest.Pool(pool, types)
	if !fit.CanLaunch(compact) {
		s.warnings = append(s.warnings, "NodePool "+pool.Name+" is left out, since no type in the catalog meets its requirements; mend them, or give another --catalog")
		return nil
	}
	if !deviceplugin.LaunchesNVIDIA(compact) {
		s.Note("NodePool %s can launch no Linux node with an NVIDIA GPU", pool.Name)
		return nil
	}
	bundled, err := s.bundlesPlugin(ref)
	if err != nil {
		return err
	}
	if group, needed := deviceplugin.GroupOf(compact, bundled); needed {
		s.groups = append(s.groups, group)
	} else {
		s.Note("NodePool %s runs Bottlerocket, which bundles the plugin", pool.Name)
	}
	return nil
}

func (s *pluginSurvey) bundlesPlugin(ref karpv1.NodeClassReference) (bool, error) {
	if ref.Kind != awsv1.KindEC2NodeClass {
		return false, nil
	}
	document := s.ClassDocument(ref)
	if document == nil {
		s.Note("the OS of %s %s is taken not to bundle the plugin; if it is Bottlerocket, add the class with -f", ref.Kind, ref.Name)
		return false, nil
	}
	node, err := bootstrap.Preview(document.Object.(*awsv1.EC2NodeClass))
	if err != nil {
		return false, offline.PlaceIn(document, err)
	}
	return node.GPU.Bundled, nil
}

func (s *pluginSurvey) addNodeGroups(configs []*manifest.Document) error {
	types, err := s.Catalog.EC2Types(catalog.Settings{})
	if err != nil {
		return err
	}
	var all []eksctl.NodeGroup
	var clusters []string
	for _, config := range configs {
		groups, err := eksctl.Read(config, types)
		if err != nil {
			return err
		}
		if len(groups) == 0 {
			s.Note("%v", config.Errorf("", "has no node groups"))
		} else if !slices.Contains(clusters, groups[0].Cluster) {
			clusters = append(clusters, groups[0].Cluster)
		}
		all = append(all, groups...)
	}
	if len(clusters) > 1 {
		s.Note("the input describes %d clusters; run the command once for each to keep their taints apart", len(clusters))
	}
	coverage := eksctl.Cover(all)
	s.groups = append(s.groups, coverage.Groups...)
	s.Notes = append(s.Notes, coverage.Needless...)
	s.warnings = append(s.warnings, coverage.Warnings...)
	return nil
}
