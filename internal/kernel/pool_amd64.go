//go:build !purego

package kernel

// pause leaves the core's resources to its other hardware thread for a moment.
func pause()
