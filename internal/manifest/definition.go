package manifest

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/api/crds"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// definition applies a CRD with the API server's own code, so that a file and a
// cluster agree on what is valid and on every default.
type definition struct {
	schema    *structural.Structural
	validator validation.SchemaValidator
	// rules is compiled on first use, which takes longer than all the rest.
	rules func() *cel.Validator
}

func loadDefinition(group, plural string) (*definition, error) {
	crd, err := crds.Get(group, plural)
	if err != nil {
		return nil, err
	}
	var props apiextensions.JSONSchemaProps
	err = apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &props, nil)
	if err != nil {
		return nil, fmt.Errorf("converting the CRD %s: %w", crd.Name, err)
	}
	def := &definition{}
	if def.schema, err = structural.NewStructural(&props); err != nil {
		return nil, fmt.Errorf("reading the CRD %s: %w", crd.Name, err)
	}
	def.validator = validation.NewSchemaValidatorFromOpenAPI(def.schema.ToKubeOpenAPI())
	def.rules = sync.OnceValue(func() *cel.Validator { return cel.NewValidator(def.schema, true, celconfig.PerCallLimit) })
	return def, nil
}

// admit decodes data into object with its defaults, and validates it.
func (def *definition) admit(object client.Object, data []byte, f *findings) {
	value := parse(data, f)
	if value == nil {
		return
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(value, def.schema)
	defaulting.Default(value, def.schema)
	quoteQuantities(value, def.schema, nil, f)
	convert(value, object, f)
	if len(f.problems) > 0 {
		return
	}
	// A dump has thousands of claims, each already admitted and unable to change.
	if _, isClaim := object.(*karpv1.NodeClaim); isClaim && isStored(value) {
		return
	}
	delete(value, "status") // as on creation
	pruning.Prune(value, def.schema, true)
	errs := validation.ValidateCustomResource(nil, value, def.validator)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, def.schema, value)...)
	if len(errs) == 0 {
		errs, _ = def.rules().Validate(context.Background(), nil, def.schema, value, nil, celconfig.RuntimeCELCostBudget)
	}
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
	for _, err := range errs {
		f.problems = append(f.problems, finding{err.Field, def.explain(err)})
	}
}

// quoteQuantities turns a number into text where it stands for a quantity that
// the CRD would take only as text.
func quoteQuantities(value any, s *structural.Structural, path *field.Path, f *findings) {
	entries, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if property, ok := s.Properties[key]; ok {
			quoteQuantities(entries[key], &property, path.Child(key), f)
			continue
		}
		if s.AdditionalProperties == nil || s.AdditionalProperties.Structural == nil {
			continue
		}
		text, forKubelet := "", holdsKubeletQuantities(path)
		switch number := entries[key].(type) {
		case float64:
			if forKubelet || s.AdditionalProperties.Structural.XIntOrString {
				text = strconv.FormatFloat(number, 'f', -1, 64)
			}
		case int64:
			if forKubelet {
				text = strconv.FormatInt(number, 10)
			}
		}
		if text != "" {
			entries[key] = text
			f.remark(path.Child(key), "read as a quantity, but a cluster wants it in quotes: %s", quote(text))
		}
	}
}

func holdsKubeletQuantities(path *field.Path) bool {
	name, ok := strings.CutPrefix(path.String(), "spec.kubelet.")
	return ok && slices.Contains([]string{"kubeReserved", "systemReserved", "evictionHard", "evictionSoft"}, name)
}

// explain words a schema error. The field's description says more than its pattern would.
func (def *definition) explain(err *field.Error) string {
	detail := strings.TrimPrefix(err.Detail, err.Field+" in body ")
	text, isText := err.BadValue.(string)
	switch {
	case err.Type == field.ErrorTypeRequired:
		return strings.TrimSpace("missing. " + def.description(err.Field))
	case isText && strings.HasPrefix(detail, "should match"):
		return strings.TrimSpace(quote(text) + " is not valid. " + def.description(err.Field))
	case err.Type == field.ErrorTypeTypeInvalid:
		return detail + ". " + def.description(err.Field)
	case err.Type == field.ErrorTypeInvalid:
		return detail
	default:
		return err.ErrorBody()
	}
}

func (def *definition) description(path string) string {
	s := def.schema
	for _, step := range regexp.MustCompile(`\[\d+\]|[^.\[]+`).FindAllString(path, -1) {
		if property, ok := s.Properties[step]; ok {
			s = &property
		} else if s.Items != nil {
			s = s.Items
		} else if s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil {
			s = s.AdditionalProperties.Structural
		}
	}
	return strings.Join(strings.Fields(s.Description), " ")
}
