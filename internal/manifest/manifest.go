// Package manifest reads files of Kubernetes objects into what a cluster would
// hold once they were applied. It owns the input limits, and the wording of
// every complaint about a file.
//
// Reading has four stages: files become text (files.go), text becomes one JSON
// document an object (yaml.go, split.go), documents become checked objects
// (decode.go), and objects are assembled, with workloads turned into pods.
package manifest

import (
	"io"
	"regexp"

	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/ingest"
)

// Limits bound the work that an input can ask for.
type Limits struct {
	// Bytes bounds all files together, after decompression and alias expansion.
	Bytes int
	// YAMLBytes bounds one YAML file, which takes far more memory to read than JSON.
	YAMLBytes int
	// AliasBytes bounds what YAML aliases add to all files together.
	AliasBytes int
	// Pods bounds the number of pods, whether written out or stated as replicas.
	Pods int
}

// DefaultLimits returns the limits that the manual states.
func DefaultLimits() Limits {
	return Limits{Bytes: 256 << 20, YAMLBytes: 64 << 20, AliasBytes: 16 << 20, Pods: 500_000}
}

// Sources are where objects come from. A later one replaces an earlier one of its kind and name.
type Sources struct {
	// Live are a cluster's objects, with their kinds filled in. They come first, and may be changed.
	Live []client.Object
	// Paths are files, directories and, as "-", Stdin.
	Paths []string
	Stdin io.Reader
	// Lenient takes a nodeClassRef whose group has a version, which a cluster refuses, with a note.
	Lenient bool
	// Examine lists what is wrong with an object in Input.Problems, and goes on without an object that a cluster would refuse.
	// It also reads CronJobs.
	Examine bool
	// Features add the kinds that they need to those that are read.
	Features ingest.Features
}

// Input is what the sources hold.
type Input struct {
	Objects ingest.Objects
	// Documents has every object in the order read, including those passed over.
	Documents []*Document
	// Notes tell of whatever was ignored or assumed.
	Notes    []string
	Problems []Problem
}

// Problem is something wrong with one field of a document.
type Problem struct {
	Document    *Document
	Field, Text string
	// Refused marks one that keeps the object from being read.
	Refused bool
}

// Read reads files, directories and, for the path "-", stdin. Its errors name
// the file, the place and the fix.
func Read(paths []string, stdin io.Reader, limits Limits) (*Input, error) {
	return Sources{Paths: paths, Stdin: stdin}.Read(limits)
}

// Read reads the sources.
func (s Sources) Read(limits Limits) (*Input, error) {
	r := &reader{stdin: s.Stdin, limits: limits, bytesLeft: limits.Bytes, aliasBytesLeft: limits.AliasBytes}
	for _, path := range s.Paths {
		if err := r.readPath(path); err != nil {
			return nil, err
		}
	}
	input := &Input{Objects: ingest.Objects{Features: s.Features, Extras: ingest.Extras{}}}
	if s.Lenient {
		input.mendClassGroups(r.documents)
	}
	markSnapshots(r.documents)
	kinds := newKinds().with(s.Features)
	if s.Examine {
		kinds = kinds.withExamined()
	}
	results := decodeAll(r.documents, kinds)
	if s.Examine {
		r.documents = input.listProblems(r.documents, results)
	} else if err := input.report(r.documents, results); err != nil {
		return nil, err
	}
	if err := input.addOnce(append(liveDocuments(s.Live), r.documents...)); err != nil {
		return nil, err
	}
	input.sortByKind()
	if err := input.addWorkloads(limits.Pods); err != nil {
		return nil, err
	}
	return input, nil
}

var versionedGroup = regexp.MustCompile(`("group"\s*:\s*"karpenter\.[a-z0-9.]+)/v[a-z0-9]+"`)

// mendClassGroups takes the version off the group of each pool's nodeClassRef.
func (in *Input) mendClassGroups(documents []*Document) {
	for _, d := range documents {
		if d.Kind == karpv1.KindNodePool && versionedGroup.Match(d.JSON) {
			d.JSON = versionedGroup.ReplaceAll(d.JSON, []byte(`$1"`))
			in.Notes = append(in.Notes, d.Errorf("spec.template.spec.nodeClassRef.group", "read without its version; a cluster refuses the pool until that is removed").Error())
		}
	}
}
