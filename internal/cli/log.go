package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
)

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
