package offline

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/snapshot"
)

// ClassDocument returns nil if the input lacks the class.
func (c *Cluster) ClassDocument(ref karpv1.NodeClassReference) *manifest.Document {
	for _, document := range c.Input.Documents {
		if document.Object != nil && document.Name == ref.Name && document.GroupVersionKind().GroupKind() == ref.GroupKind() {
			return document
		}
	}
	return nil
}

// HasUserData reports whether a class still has its user data, which one from a snapshot does not.
func (c *Cluster) HasUserData(class *manifest.Document) bool {
	_, redacted := c.recorded[class]
	return !redacted
}

// Describe returns what a snapshot keeps of an EC2NodeClass in place of its user data.
func (c *Cluster) Describe(class *manifest.Document) (snapshot.Class, error) {
	if recorded, ok := c.recorded[class]; ok {
		return recorded, nil
	}
	described, err := snapshot.Describe(class.Object.(*awsv1.EC2NodeClass))
	if err != nil {
		return described, PlaceIn(class, err)
	}
	return described, nil
}

// InstanceTypes returns what a class can launch.
func (c *Cluster) InstanceTypes(ref karpv1.NodeClassReference) ([]*model.InstanceType, error) {
	if types, ok := c.types[ref]; ok {
		return types, nil
	}
	if c.Cloud != nil {
		return c.Cloud(ref)
	}
	class := c.ClassDocument(ref)
	types, err := c.listed(ref, class)
	if err != nil {
		return nil, err
	}
	if c.Catalog.IsBuiltIn() && ref.Kind == awsv1.KindEC2NodeClass {
		types = c.inOwnZones(types, class)
	}
	c.types[ref] = types
	return types, nil
}

// listed returns the catalog's types for a class, which is nil if the input lacks it.
func (c *Cluster) listed(ref karpv1.NodeClassReference, class *manifest.Document) (types []*model.InstanceType, err error) {
	if class == nil {
		if types, err = c.Catalog.InstanceTypes(ref, nil); err == nil {
			c.Note("%s %s is not in the input, so its defaults are assumed", ref.Kind, ref.Name)
		}
		return types, err
	}
	if recorded, ok := c.recorded[class]; ok {
		types, err = c.listedFromRecord(class.Object.(*awsv1.EC2NodeClass), recorded)
	} else {
		types, err = c.Catalog.InstanceTypes(ref, class.Object)
	}
	if err != nil {
		return nil, PlaceIn(class, err)
	}
	return types, nil
}

// listedFromRecord takes a snapshot's record in place of the user data that the class has lost.
func (c *Cluster) listedFromRecord(class *awsv1.EC2NodeClass, recorded snapshot.Class) ([]*model.InstanceType, error) {
	if recorded.Unusable {
		return nil, errors.New("spec.userData: it was not valid when the snapshot was taken")
	}
	settings, err := catalog.SettingsGiven(class, recorded.Node())
	if err != nil {
		return nil, err
	}
	return c.Catalog.EC2Types(settings)
}

// inOwnZones moves the built-in types to the zones of the class's subnets or, if the catalog lacks any of theirs, of the Nodes.
func (c *Cluster) inOwnZones(types []*model.InstanceType, class *manifest.Document) []*model.InstanceType {
	zones := map[string]catalog.Zone{}
	for _, node := range c.Input.Objects.Nodes {
		if name := node.Labels[corev1.LabelTopologyZone]; name != "" {
			zones[name] = catalog.Zone{Name: name, ID: node.Labels[awsv1.LabelZoneID], Region: cmp.Or(node.Labels[corev1.LabelTopologyRegion], regionOf(name))}
		}
	}
	subnets := subnetsOf(class)
	if len(subnets) > 0 {
		clear(zones)
	}
	for _, subnet := range subnets {
		zones[subnet.Zone] = catalog.Zone{Name: subnet.Zone, ID: subnet.ZoneID, Region: regionOf(subnet.Zone)}
	}
	names := slices.Sorted(maps.Keys(zones))
	foreign := slices.ContainsFunc(names, func(zone string) bool { return !catalog.Sells(types, zone) })
	if foreign {
		c.Note("the built-in prices are those of us-east-1, and every type is taken to be sold in %s; for your own, run `tenon catalog` and pass --catalog", strings.Join(names, ", "))
	} else if len(subnets) == 0 {
		return types
	}
	return catalog.InZones(types, slices.SortedFunc(maps.Values(zones), func(a, b catalog.Zone) int { return cmp.Compare(a.Name, b.Name) }))
}

// subnetsOf falls back on the class that an edit replaces, since an edit has no status.
func subnetsOf(class *manifest.Document) []awsv1.Subnet {
	if class == nil {
		return nil
	}
	if subnets := class.Object.(*awsv1.EC2NodeClass).Status.Subnets; len(subnets) > 0 {
		return subnets
	}
	return subnetsOf(class.Replaces())
}

// regionOf reads eu-west-1 from eu-west-1a.
func regionOf(zone string) string { return zone[:max(len(zone)-1, 0)] }
