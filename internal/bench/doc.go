// Package bench holds the timed workloads, written on the public API as a user would write them.
// The folder peers has the same workloads in other engines, and the script that compares the two.
package bench
