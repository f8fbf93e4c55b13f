//go:build !unix

package binaries

import (
	"errors"
	"os"
)

func tryLock(*os.File) (bool, error) {
	return false, errors.New("the sandbox needs Linux or macOS")
}
