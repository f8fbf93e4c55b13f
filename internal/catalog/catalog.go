// Package catalog knows instance types and their prices: the built-in EC2 and
// KWOK sets, files that replace them, and how a node class changes their figures.
package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/bootstrap"
	"tenon.sh/tenon/internal/model"
)

// ErrUnknownKind means that a node class is of a kind that no catalog serves.
var ErrUnknownKind = errors.New("unknown kind of node class")

// cachedSettings bounds how many distinct node class settings keep their types.
const cachedSettings = 128

// Catalog holds instance types. It is safe for concurrent use, and what it
// returns is shared: do not change it.
type Catalog struct {
	ec2, kwok func() ([]*model.InstanceType, error)
	builtIn   bool

	mu      sync.Mutex
	applied *lru.Cache
}

// Load reads a catalog file, which then serves every kind of node class. With
// an empty path it returns the built-in catalog.
func Load(path string) (*Catalog, error) {
	c := &Catalog{applied: lru.New(cachedSettings), builtIn: path == ""}
	if path == "" {
		c.ec2 = sync.OnceValues(Builtin)
		c.kwok = sync.OnceValues(func() ([]*model.InstanceType, error) { return builtinKWOK(), nil })
		return c, nil
	}
	types, err := readFile(path)
	if err != nil {
		return nil, fmt.Errorf("catalog %s: %w", path, err)
	}
	c.ec2 = func() ([]*model.InstanceType, error) { return types, nil }
	c.kwok = c.ec2
	return c, nil
}

// InstanceTypes returns what the node class can launch. A nil class stands for
// the defaults of its kind. The same slice comes back while the class is unchanged.
func (c *Catalog) InstanceTypes(ref karpv1.NodeClassReference, class client.Object) ([]*model.InstanceType, error) {
	switch {
	case ref.Group == kwokv1alpha1.Group && ref.Kind == kwokv1alpha1.KindKWOKNodeClass:
		return c.kwok()
	case ref.Group != awsv1.Group || ref.Kind != awsv1.KindEC2NodeClass:
		return nil, fmt.Errorf("%w: %s; use %s.%s or %s.%s", ErrUnknownKind, ref.GroupKind(),
			awsv1.KindEC2NodeClass, awsv1.Group, kwokv1alpha1.KindKWOKNodeClass, kwokv1alpha1.Group)
	}
	ec2Class, ok := class.(*awsv1.EC2NodeClass)
	if !ok && class != nil {
		return nil, fmt.Errorf("node class %s is a %T, not an EC2NodeClass", ref.Name, class)
	}
	if ec2Class == nil {
		return c.ec2()
	}
	settings, err := SettingsOf(ec2Class)
	if err != nil {
		return nil, fmt.Errorf("EC2NodeClass %s: %w", ref.Name, err)
	}
	return c.EC2Types(settings)
}

// EC2Types returns the EC2 types as they come up under the settings.
func (c *Catalog) EC2Types(settings Settings) ([]*model.InstanceType, error) {
	base, err := c.ec2()
	if err != nil || settings.areDefaults() {
		return base, err
	}
	key, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if types, ok := c.applied.Get(string(key)); ok {
		return types.([]*model.InstanceType), nil
	}
	types, err := settings.Apply(base)
	if err != nil {
		return nil, err
	}
	c.applied.Add(string(key), types)
	return types, nil
}

// Booted returns one EC2 type as it comes up on a machine that has read its user data.
func (c *Catalog) Booted(class *awsv1.EC2NodeClass, name string, node bootstrap.Node) (*model.InstanceType, error) {
	base, err := c.ec2()
	if err != nil {
		return nil, err
	}
	settings, err := settingsFor(class, node)
	if err != nil {
		return nil, err
	}
	types, err := settings.Apply(slices.DeleteFunc(slices.Clone(base), func(t *model.InstanceType) bool { return t.Name != name }))
	if err != nil {
		return nil, err
	}
	if len(types) == 0 {
		return nil, fmt.Errorf("the class cannot launch %s", name)
	}
	return types[0], nil
}

// IsBuiltIn reports whether the catalog is the one that needs no file.
func (c *Catalog) IsBuiltIn() bool { return c.builtIn }
