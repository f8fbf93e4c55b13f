package v1

import (
	"encoding/binary"
	"hash/fnv"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HashVersion names the recipe that NodePool.Hash follows.
const HashVersion = "v3"

// Hash digests the parts of the template whose change makes nodes drift: all
// but the requirements. The pool must have its defaults filled in.
//
// The recipe, with its record and entry names, is fixed by the hashes that
// Karpenter has already put on claims: any other result would replace every node.
func (p *NodePool) Hash() string {
	template := newRecord("NodeClaimTemplate")
	if meta := p.Spec.Template.Metadata; meta.Labels != nil || meta.Annotations != nil {
		template.add("ObjectMeta", uint64(newRecord("ObjectMeta").
			withMap("Labels", meta.Labels).
			withMap("Annotations", meta.Annotations)))
	}
	template.add("Spec", p.Spec.Template.Spec.hash())
	return strconv.FormatUint(uint64(template), 10)
}

func (s *NodeClaimTemplateSpec) hash() uint64 {
	spec := newRecord("NodeClaimTemplateSpec").
		withTaints("Taints", s.Taints).
		withTaints("StartupTaints", s.StartupTaints)
	spec.add("NodeClassRef", uint64(newRecord("NodeClassReference").
		withString("Kind", s.NodeClassRef.Kind).
		withString("Name", s.NodeClassRef.Name).
		withString("Group", s.NodeClassRef.Group)))
	if period, ok := s.TerminationGracePeriod.Value(); ok {
		grace := newRecord("Duration")
		if period != 0 {
			grace.add("Duration", hashNumbers(uint64(period)))
		}
		spec.add("TerminationGracePeriod", uint64(grace))
	}
	if age, ok := s.ExpireAfter.Value(); ok {
		expiry := newRecord("NillableDuration")
		expiry.add("Duration", hashNumbers(uint64(age)))
		spec.add("ExpireAfter", uint64(expiry))
	}
	return uint64(spec)
}

// record is the running hash of a set of named entries.
type record uint64

func newRecord(tag string) record { return record(hashBytes([]byte(tag))) }

func (r *record) add(name string, value uint64) {
	*r = record(hashNumbers(uint64(*r) ^ hashNumbers(hashBytes([]byte(name)), value)))
}

func (r record) withString(name, value string) record {
	if value != "" {
		r.add(name, hashBytes([]byte(value)))
	}
	return r
}

func (r record) withMap(name string, entries map[string]string) record {
	if entries == nil {
		return r
	}
	var sum uint64
	for key, value := range entries {
		sum ^= hashNumbers(hashBytes([]byte(key)), hashBytes([]byte(value)))
	}
	r.add(name, hashNumbers(sum))
	return r
}

func (r record) withTaints(name string, taints []corev1.Taint) record {
	if taints == nil {
		return r
	}
	var sum uint64
	for _, taint := range taints {
		sum ^= uint64(newRecord("Taint").
			withString("Key", taint.Key).
			withString("Value", taint.Value).
			withString("Effect", string(taint.Effect)).
			withTime("TimeAdded", taint.TimeAdded))
	}
	r.add(name, sum)
	return r
}

// withTime reads the time as Karpenter does in a container: in a local zone with no offset,
// which is encoded differently from UTC itself. This process's own zone plays no part.
func (r record) withTime(name string, value *metav1.Time) record {
	if value == nil {
		return r
	}
	encoded, _ := value.In(time.FixedZone("", 0)).MarshalBinary() // fails only on an odd offset
	moment := newRecord("Time")
	moment.add("Time", hashBytes(encoded))
	r.add(name, uint64(moment))
	return r
}

func hashNumbers(numbers ...uint64) uint64 {
	var data []byte
	for _, n := range numbers {
		data = binary.LittleEndian.AppendUint64(data, n)
	}
	return hashBytes(data)
}

func hashBytes(data []byte) uint64 {
	h := fnv.New64()
	h.Write(data)
	return h.Sum64()
}
