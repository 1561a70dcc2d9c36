package testfleet

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

// Ports are taken from below the ephemeral range, so that no outgoing connection
// gets one while its server is still starting, or is stopped for a while.
const firstPort, portCount = 15000, 15000

// ports holds the UDP twin of each reserved TCP port. That is a lock which
// fleets in other processes respect, and which goes when this process does.
type ports []net.PacketConn

func (p *ports) reserve() (port string, err error) {
	for range 100 {
		port = strconv.Itoa(firstPort + rand.IntN(portCount))
		if err = p.take(net.JoinHostPort(loopback, port)); err == nil {
			return port, nil
		}
	}
	return "", fmt.Errorf("no free port: %w", err)
}

func (p *ports) take(address string) error {
	lock, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	*p = append(*p, lock)
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	return listener.Close()
}

func (p *ports) release() {
	for _, lock := range *p {
		_ = lock.Close()
	}
	*p = nil
}
