// Package deviceplugin decides where NVIDIA's device plugin must run, and
// writes the DaemonSet that gets it there. Everything in it is a pure function.
package deviceplugin
