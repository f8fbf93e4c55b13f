package top

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"
)

// Screen is a terminal in raw mode.
type Screen struct {
	In  io.Reader
	Out io.Writer
	// Size returns its columns and rows.
	Size func() (width, height int)
}

// Run draws a fresh frame at each tick, until ctx ends or the user quits.
func (s Screen) Run(ctx context.Context, ticks <-chan time.Time, take func() (*Frame, error)) error {
	frame, err := take()
	if err != nil {
		return err
	}
	const enter, leave = "\x1b[?1049h\x1b[?25l", "\x1b[?25h\x1b[?1049l" // the alternate screen, with no cursor
	fmt.Fprint(s.Out, enter)
	defer fmt.Fprint(s.Out, leave)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	keys := s.keys(ctx)
	var window Window
	for {
		window.Width, window.Height = s.Size()
		fmt.Fprint(s.Out, "\x1b[H", strings.Join(window.Lines(frame), "\x1b[K\r\n"), "\x1b[J")
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
			if frame, err = take(); err != nil {
				return err
			}
		case key := <-keys:
			if !window.press(key) {
				return nil
			}
		}
	}
}

func (s Screen) keys(ctx context.Context) <-chan byte {
	keys := make(chan byte)
	go func() {
		key := make([]byte, 1)
		for {
			if _, err := s.In.Read(key); err != nil {
				return
			}
			select {
			case keys <- key[0]:
			case <-ctx.Done():
				return
			}
		}
	}()
	return keys
}

// press reports false for a key that quits. The arrow keys send sequences that end in A and B.
func (w *Window) press(key byte) bool {
	const controlC, controlD = 3, 4
	switch key {
	case 'q', controlC, controlD:
		return false
	case 'j', 'B':
		w.Offset++
	case 'k', 'A':
		w.Offset--
	case ' ':
		w.Offset += w.Height / 2
	case 'b':
		w.Offset -= w.Height / 2
	case 's':
		w.Order, w.Offset = w.Order+1, 0
	}
	return true
}
