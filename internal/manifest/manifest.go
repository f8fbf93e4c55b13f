// Package manifest reads files of Kubernetes objects into what a cluster would
// hold once they were applied. It owns the input limits, and the wording of
// every complaint about a file.
//
// Reading has four stages: files become text (files.go), text becomes one JSON
// document an object (yaml.go, split.go), documents become checked objects
// (decode.go), and objects are assembled, with workloads turned into pods.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"sync"
	"sync/atomic"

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

// Input is what a set of files holds.
type Input struct {
	Objects ingest.Objects
	// Documents has every object in the order read, including those passed over.
	Documents []*Document
	// Notes tell of whatever was ignored or assumed.
	Notes []string
}

// Read reads files, directories and, for the path "-", stdin. Its errors name
// the file, the place and the fix.
func Read(paths []string, stdin io.Reader, limits Limits) (*Input, error) {
	return read(paths, stdin, limits, false)
}

// ReadLeniently is Read for a command that does not say what a cluster would do.
// It takes a nodeClassRef whose group has a version, which a cluster refuses, with a note.
func ReadLeniently(paths []string, stdin io.Reader, limits Limits) (*Input, error) {
	return read(paths, stdin, limits, true)
}

var versionedGroup = regexp.MustCompile(`("group"\s*:\s*"karpenter\.[a-z0-9.]+)/v[a-z0-9]+"`)

func (in *Input) mendClassGroups(documents []*Document) {
	for _, d := range documents {
		if d.Kind == karpv1.KindNodePool && versionedGroup.Match(d.JSON) {
			d.JSON = versionedGroup.ReplaceAll(d.JSON, []byte(`$1"`))
			in.Notes = append(in.Notes, d.Errorf("spec.template.spec.nodeClassRef.group", "read without its version; a cluster refuses the pool until that is removed").Error())
		}
	}
}

func read(paths []string, stdin io.Reader, limits Limits, lenient bool) (*Input, error) {
	r := &reader{stdin: stdin, limits: limits, bytesLeft: limits.Bytes, aliasBytesLeft: limits.AliasBytes}
	for _, path := range paths {
		if err := r.readPath(path); err != nil {
			return nil, err
		}
	}
	input := &Input{}
	if lenient {
		input.mendClassGroups(r.documents)
	}
	if err := input.decode(r.documents); err != nil {
		return nil, err
	}
	if err := input.addOnce(r.documents); err != nil {
		return nil, err
	}
	input.sortByKind()
	if err := input.addWorkloads(limits.Pods); err != nil {
		return nil, err
	}
	return input, nil
}

// maxListed is how many problems, and how many notes of a sort, are spelt out.
const maxListed = 10

// decode decodes the documents on every processor, and reports in their order.
func (in *Input) decode(documents []*Document) error {
	kinds := newKinds()
	results := make([]findings, len(documents))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(documents); i = int(next.Add(1)) - 1 {
				results[i] = kinds.decode(documents[i])
			}
		})
	}
	workers.Wait()

	var problems []error
	var remarks tally
	unlisted := 0
	for i, result := range results {
		for _, problem := range result.problems {
			if len(problems) == maxListed {
				unlisted++
				continue
			}
			problems = append(problems, documents[i].errorAt(problem))
		}
		for _, remark := range result.remarks {
			remarks.add(documents[i], remark)
		}
	}
	if unlisted > 0 {
		problems = append(problems, fmt.Errorf("and %d more", unlisted))
	}
	in.Notes = append(in.Notes, remarks.notes()...)
	return errors.Join(problems...)
}
