package cli

import (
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
	return slog.New(slog.NewJSONHandler(out, &slog.HandlerOptions{
		Level: threshold,
		ReplaceAttr: func(groups []string, attr slog.Attr) slog.Attr {
			if len(groups) == 0 && attr.Key == slog.MessageKey {
				attr.Key = "message"
			}
			return attr
		},
	})), nil
}
