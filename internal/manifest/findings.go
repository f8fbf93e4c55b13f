package manifest

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// maxListed is how many problems, and how many notes of a sort, are spelt out.
const maxListed = 10

// finding is something to say about one field.
type finding struct{ field, text string }

// findings about a document. A problem stops the reading; a remark becomes a note.
type findings struct{ problems, remarks []finding }

func (f *findings) refuse(path *field.Path, format string, args ...any) {
	f.problems = append(f.problems, finding{pathText(path), fmt.Sprintf(format, args...)})
}

func (f *findings) remark(path *field.Path, format string, args ...any) {
	f.remarks = append(f.remarks, finding{pathText(path), fmt.Sprintf(format, args...)})
}

// refuseAll records the errors of Kubernetes' own validators.
func (f *findings) refuseAll(errs field.ErrorList) {
	for _, err := range errs {
		f.problems = append(f.problems, finding{err.Field, err.ErrorBody()})
	}
}

func pathText(path *field.Path) string {
	if path == nil {
		return ""
	}
	return path.String()
}

// tally folds a remark that recurs, as it does in every pod of a dump, into one note.
type tally struct {
	first  []string
	counts []int
	index  map[finding]int
	others int
}

func (t *tally) add(d *Document, remark finding) {
	i, seen := t.index[remark]
	switch {
	case seen:
		t.counts[i]++
	case len(t.first) == maxListed:
		t.others++
	default:
		if t.index == nil {
			t.index = map[finding]int{}
		}
		t.index[remark] = len(t.first)
		t.first = append(t.first, d.describe(remark))
		t.counts = append(t.counts, 0)
	}
}

func (t *tally) notes() []string {
	var notes []string
	for i, note := range t.first {
		if t.counts[i] > 0 {
			note += fmt.Sprintf(" (and in %d more)", t.counts[i])
		}
		notes = append(notes, note)
	}
	if t.others > 0 {
		notes = append(notes, fmt.Sprintf("and %d more notes like these", t.others))
	}
	return notes
}

// listProblems fills in Problems, and returns the documents that are not refused.
func (in *Input) listProblems(documents []*Document, results []findings) (sound []*Document) {
	for i, result := range results {
		for j, f := range slices.Concat(result.problems, result.remarks) {
			in.Problems = append(in.Problems, Problem{documents[i], f.field, f.text, j < len(result.problems)})
		}
		if len(result.problems) == 0 {
			sound = append(sound, documents[i])
		}
	}
	return sound
}

// report turns problems into an error and remarks into notes, in the documents' order.
func (in *Input) report(documents []*Document, results []findings) error {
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
