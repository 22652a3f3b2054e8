// It hashes in assembly, through an inlined function, and now and then asks the vDSO for the time.
package main

import (
	"crypto/sha256"
	"time"
)

var page [4096]byte

func inlined() byte {
	return sha256.Sum256(page[:])[0]
}

//go:noinline
func crunch() {
	page[0] = inlined()
}

func main() {
	for start := time.Now(); time.Since(start) < time.Second; {
		crunch()
	}
}
