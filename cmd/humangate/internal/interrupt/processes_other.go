//go:build !linux && !darwin

package interrupt

// processes knows of none here, so a signal ends git but not what git started.
func processes() []process { return nil }
