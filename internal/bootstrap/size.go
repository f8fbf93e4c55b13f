package bootstrap

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
)

const (
	// MaxBytes is EC2's limit on user data, before base64.
	MaxBytes = 16 << 10
	// maxExpandedBytes bounds what Decompress returns. The API server stores no larger object.
	maxExpandedBytes = 4 << 20
)

// ErrTooLarge means that user data passes MaxBytes.
var ErrTooLarge = errors.New("the user data is too large")

// withinLimit compresses only what would not fit otherwise, since plain text is easier to debug.
func withinLimit(data []byte, readsGzip bool) ([]byte, error) {
	form := ""
	if len(data) > MaxBytes && readsGzip {
		var packed bytes.Buffer
		writer, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
		if err != nil {
			return nil, err
		}
		_, err = writer.Write(data)
		if err := errors.Join(err, writer.Close()); err != nil {
			return nil, err
		}
		data, form = packed.Bytes(), " after gzip"
	}
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("spec.userData: %w: with Tenon's part it is %d bytes%s, and EC2 takes %d; fetch large files at boot instead", ErrTooLarge, len(data), form, MaxBytes)
	}
	return data, nil
}

// Decompress undoes gzip, and returns other data as it is.
func Decompress(data []byte) ([]byte, error) {
	if !bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		return data, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(reader, maxExpandedBytes+1))
	}
	if err != nil {
		return nil, fmt.Errorf("damaged gzip data: %w", err)
	}
	if len(data) > maxExpandedBytes {
		return nil, fmt.Errorf("gzip data expands to more than %d MiB", maxExpandedBytes>>20)
	}
	return data, nil
}
