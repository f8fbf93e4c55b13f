//go:build !unix

package sandbox

import "syscall"

func childAttributes() *syscall.SysProcAttr { return nil }
