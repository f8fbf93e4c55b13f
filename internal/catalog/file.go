package catalog

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"tenon.sh/tenon/internal/model"
)

// Limits on a catalog file.
const (
	// MaxFileBytes bounds a file's size after decompression.
	MaxFileBytes = 64 << 20
	// MaxTypes bounds the number of instance types.
	MaxTypes = 20_000
	// MaxOfferings bounds the number of offerings of one type.
	MaxOfferings = 256

	maxDollars = 1e6
)

func readFile(path string) ([]*model.InstanceType, error) {
	text, err := readText(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err // The caller names the file.
	}
	if err != nil {
		return nil, err
	}
	switch start := bytes.TrimSpace(text); {
	case bytes.HasPrefix(start, []byte("{")):
		return parseEC2File(text)
	case bytes.HasPrefix(start, []byte("[")):
		return parseKWOKFile(text)
	default:
		return nil, errors.New(`want JSON: an object with "zones" and "instanceTypes", or an array of KWOK instance types`)
	}
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	buffered := bufio.NewReader(file)
	var source io.Reader = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		if source, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("damaged gzip data: %w", err)
		}
	}
	source = transform.NewReader(source, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(source, MaxFileBytes+1))
	if len(text) > MaxFileBytes {
		return nil, fmt.Errorf("larger than the limit of %d MiB", MaxFileBytes/mebibyte)
	}
	return text, err
}

// decode is json.Unmarshal with errors in the file's terms, not Go's.
func decode(text []byte, into any) error {
	err := json.Unmarshal(text, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: not valid JSON: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	}
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	want := "an object"
	switch mismatch.Type.Kind() {
	case reflect.String:
		want = "a string in quotes"
	case reflect.Float64:
		want = "a number"
	case reflect.Slice:
		want = "an array"
	}
	return errors.New(strings.TrimPrefix(fmt.Sprintf("%s: want %s, not a JSON %s", mismatch.Field, want, mismatch.Value), ": "))
}

// parseEntries converts each entry of the list at field, naming the one at fault.
func parseEntries[E any](field string, entries []json.RawMessage, convert func(*E) (*model.InstanceType, error)) ([]*model.InstanceType, error) {
	if len(entries) == 0 || len(entries) > MaxTypes {
		return nil, fmt.Errorf("has %d instance types; want 1 to %d", len(entries), MaxTypes)
	}
	types := make([]*model.InstanceType, len(entries))
	errs := make([]error, len(entries))
	var workers sync.WaitGroup
	stride := runtime.GOMAXPROCS(0)
	for first := range stride {
		workers.Go(func() {
			for i := first; i < len(entries); i += stride {
				var entry E
				if errs[i] = decode(entries[i], &entry); errs[i] == nil {
					types[i], errs[i] = convert(&entry)
				}
			}
		})
	}
	workers.Wait()

	seen := make(map[string]int, len(entries))
	for i, text := range entries {
		if errs[i] != nil {
			return nil, fmt.Errorf("%s[%d]%s: %w", field, i, nameOf(text), errs[i])
		}
		if first, repeated := seen[types[i].Name]; repeated {
			return nil, fmt.Errorf("%s[%d]%s: name: already used by entry %d", field, i, nameOf(text), first)
		}
		seen[types[i].Name] = i
	}
	return types, nil
}

func nameOf(entry json.RawMessage) string {
	var named struct{ Name string }
	if json.Unmarshal(entry, &named) != nil || named.Name == "" {
		return ""
	}
	return fmt.Sprintf(" (%.63s)", named.Name)
}

// checkValue checks a required field that becomes a label's value.
func checkValue(field, value string) error {
	if value == "" {
		return fmt.Errorf("%s: missing", field)
	}
	if problems := validation.IsValidLabelValue(value); len(problems) > 0 {
		return fmt.Errorf("%s: %.80q cannot be a label's value: %s", field, value, problems[0])
	}
	return nil
}

// labelChecker validates labels, each distinct one once: a catalog repeats them thousands of times.
type labelChecker struct{ valid sync.Map }

func (c *labelChecker) check(field, key, value string) error {
	if _, known := c.valid.Load([2]string{key, value}); known {
		return nil
	}
	if problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); len(problems) > 0 {
		return fmt.Errorf("%s: %.80q with the value %.80q is not a valid label: %s", field, key, value, problems[0])
	}
	c.valid.Store([2]string{key, value}, nil)
	return nil
}

func parsePrice(field string, dollars *float64) (model.Price, error) {
	if dollars == nil {
		return 0, fmt.Errorf("%s: missing; give dollars an hour", field)
	}
	if *dollars < 0 || *dollars > maxDollars {
		return 0, fmt.Errorf("%s: %v is not between 0 and %.0f dollars an hour", field, *dollars, maxDollars)
	}
	return model.PriceOf(*dollars), nil
}

// quantities holds a resource list whose values are JSON strings or numbers.
type quantities map[corev1.ResourceName]json.RawMessage

func (q quantities) parse(field string, required ...corev1.ResourceName) (model.Resources, error) {
	amounts := make(model.Resources, len(q))
	for _, name := range slices.Sorted(maps.Keys(q)) {
		amount, err := parseAmount(name, strings.Trim(string(q[name]), `"`))
		if err != nil {
			return nil, fmt.Errorf("%s.%s: %w", field, name, err)
		}
		amounts[name] = amount
	}
	for _, name := range required {
		if _, ok := amounts[name]; !ok {
			return nil, fmt.Errorf("%s.%s: missing", field, name)
		}
	}
	return amounts, nil
}

// plainQuantity keeps out negative amounts, and exponents that take minutes to evaluate.
var plainQuantity = regexp.MustCompile(`^\+?[0-9.]{1,32}([a-zA-Z]{0,2}|[eE][-+]?[0-9]{1,2})$`)

func parseAmount(name corev1.ResourceName, text string) (int64, error) {
	if plainQuantity.MatchString(text) {
		if quantity, err := resource.ParseQuantity(text); err == nil {
			return model.ResourcesOf(corev1.ResourceList{name: quantity})[name], nil
		}
	}
	return 0, fmt.Errorf("%.80q is not a quantity of 0 or more, such as 4, 500m or 16Gi", text)
}
