//go:build !linux && !darwin

package cli

// flushInput leaves the terminal's own buffer as it is, on systems for which there is no release.
func flushInput(int) error { return nil }
