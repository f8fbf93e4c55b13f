// Package deviceplugin decides where NVIDIA's device plugin must run, says what
// keeps an installed one off a node, and works out the DaemonSet or the tolerations
// that get it there. Everything in it is a pure function.
package deviceplugin
