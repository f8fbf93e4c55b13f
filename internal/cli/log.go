package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/pflag"
)

type logFlags struct {
	level       string
	outputPaths []string
}

func (f *logFlags) declare(set *pflag.FlagSet) {
	set.StringVar(&f.level, "log-level", "info", "debug, info or error")
	set.StringSliceVar(&f.outputPaths, "log-output-paths", []string{"stdout"}, "where the log goes: stdout, stderr or files, separated by commas")
}

// open returns a logger that writes to every output path. Files are appended to.
func (f *logFlags) open(stdout, stderr io.Writer) (log *slog.Logger, closeAll func(), err error) {
	var outputs []io.Writer
	var files []*os.File
	closeAll = func() {
		for _, file := range files {
			_ = file.Close() // Each line was written whole, with no buffer.
		}
	}
	for _, path := range f.outputPaths {
		if standard, ok := map[string]io.Writer{"stdout": stdout, "stderr": stderr}[path]; ok {
			outputs = append(outputs, standard)
			continue
		}
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
		if err != nil {
			closeAll()
			return nil, nil, fmt.Errorf("--log-output-paths: %w; write stdout, stderr or a file that can be written", err)
		}
		outputs, files = append(outputs, file), append(files, file)
	}
	if log, err = newLogger(io.MultiWriter(outputs...), f.level); err != nil {
		closeAll()
		return nil, nil, err
	}
	return log.With("commit", commit()), closeAll, nil
}

// newLogger writes JSON lines under the field names that Karpenter's users parse.
func newLogger(out io.Writer, level string) (*slog.Logger, error) {
	threshold, ok := map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "error": slog.LevelError}[level]
	if !ok {
		return nil, fmt.Errorf("--log-level %q is not known: use debug, info or error", level)
	}
	return slog.New(plainLevels{slog.NewJSONHandler(out, &slog.HandlerOptions{Level: threshold, ReplaceAttr: renameMessage})}), nil
}

// renameMessage keeps the key "message" for the line's own, whatever a library calls its attributes.
func renameMessage(groups []string, attr slog.Attr) slog.Attr {
	switch {
	case len(groups) > 0:
	case attr.Key == slog.MessageKey:
		attr.Key = "message"
	case attr.Key == "message":
		attr.Key = "detail"
	}
	return attr
}

// plainLevels files under debug the libraries' levels of verbosity, and the
// lines that controller-runtime writes for each loop that starts or stops.
type plainLevels struct{ slog.Handler }

func (h plainLevels) Handle(ctx context.Context, record slog.Record) error {
	if record.Level < slog.LevelInfo || record.Level == slog.LevelInfo && isRoutine(record.Message) {
		record.Level = slog.LevelDebug
	}
	if !h.Enabled(ctx, record.Level) {
		return nil
	}
	return h.Handler.Handle(ctx, record)
}

func (h plainLevels) WithAttrs(attrs []slog.Attr) slog.Handler {
	return plainLevels{h.Handler.WithAttrs(attrs)}
}

func (h plainLevels) WithGroup(name string) slog.Handler {
	return plainLevels{h.Handler.WithGroup(name)}
}

func isRoutine(message string) bool {
	switch message {
	case "Starting EventSource", "Starting Controller", "Starting workers",
		"Shutdown signal received, waiting for all workers to finish", "All workers finished":
		return true
	}
	return false
}
