package deviceplugin

import "errors"

// Mode is how much Tenon does for the plugin. It is a flag's value; the zero value acts as Off.
type Mode string

// The modes.
const (
	Off      Mode = "off"
	Tolerate Mode = "tolerate"
	Manage   Mode = "manage"
)

// Options are the controller's settings.
type Options struct {
	Mode Mode
	// Image is the plugin's under Manage.
	Image string
}

func (m *Mode) String() string { return string(*m) }

// Type implements pflag.Value.
func (*Mode) Type() string { return "mode" }

// Set implements pflag.Value.
func (m *Mode) Set(text string) error {
	switch mode := Mode(text); mode {
	case Off, Tolerate, Manage:
		*m = mode
		return nil
	default:
		return errors.New("write off, tolerate or manage")
	}
}

func (m *Mode) writes() bool { return *m == Tolerate || *m == Manage }
