package engine

import (
	"math/rand/v2"
	"net"
	"strconv"
)

// FreeLoopbackPort chooses the port here, because one that the engine chose would change whenever the container starts.
// It lies below the range that systems give to outgoing connections, so it stays free while the container is stopped.
// With 0 it leaves the choice to the engine.
func FreeLoopbackPort() int {
	const lowest, firstEphemeral = 15000, 32768
	for range 20 {
		port := lowest + rand.IntN(firstEphemeral-lowest)
		if listener, err := net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(port)); err == nil && listener.Close() == nil {
			return port
		}
	}
	return 0
}
