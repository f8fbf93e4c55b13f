package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
)

// ClearKubeconfigPath readies path for ExportKubeconfig. It removes an earlier sandbox's kubeconfig, so that the
// file's presence means ready, and refuses any other file that is not empty.
func ClearKubeconfigPath(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file: give the path of a file to create", path)
	}
	if info.Size() > 0 && !isSandboxKubeconfig(path) {
		return fmt.Errorf("%s exists and is not a sandbox's kubeconfig: give another path, or remove it", path)
	}
	return os.Remove(path)
}

// isSandboxKubeconfig is false for a file to which the user has added a cluster or credentials.
func isSandboxKubeconfig(path string) bool {
	config, err := clientcmd.LoadFromFile(path)
	return err == nil &&
		len(config.Clusters) == 1 && config.Clusters[kubeconfigEntry] != nil &&
		len(config.AuthInfos) == 1 && config.AuthInfos[kubeconfigEntry] != nil
}

// ExportKubeconfig makes a copy of the administrator's kubeconfig appear at path, whole. The function that it
// returns removes the file, unless it has changed since.
func (s *Sandbox) ExportKubeconfig(path string) (remove func() error, err error) {
	data, err := os.ReadFile(s.AdminKubeconfig())
	if err != nil {
		return nil, err
	}
	if err := ClearKubeconfigPath(path); err != nil {
		return nil, err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".tenon-kubeconfig-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Close()); err != nil {
		return nil, err
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return nil, err
	}
	return func() error {
		if now, _ := os.ReadFile(path); bytes.Equal(now, data) {
			return os.Remove(path)
		}
		return nil
	}, nil
}
