//go:build unix

// Command demo-fleet keeps the clusters of "make demo" running in the background.
//
// The process that owns them is reached through a socket, not by a saved process
// id, which after a reboot could belong to anything.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

const (
	dir    = ".cache/demo"
	socket = dir + "/control"
	ready  = "ready"
)

func main() {
	verbs := map[string]func() error{"up": up, "down": down, "serve": serve}
	if len(os.Args) != 2 || verbs[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: demo-fleet up|down")
		os.Exit(2)
	}
	if err := verbs[os.Args[1]](); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func up() error {
	if connection, err := net.Dial("unix", socket); err == nil {
		fmt.Println("The clusters us, eu and ap are already running.")
		return connection.Close()
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	fmt.Println("Starting the clusters us, eu and ap on loopback...")
	server := exec.Command(self, "serve")
	server.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	output, err := server.StdoutPipe()
	if err != nil {
		return err
	}
	server.Stderr = server.Stdout
	if err := server.Start(); err != nil {
		return err
	}
	said, err := io.ReadAll(output)
	if err == nil && string(said) != ready {
		err = fmt.Errorf("the clusters did not start:\n%s", said)
	}
	return err
}

func serve() error {
	fleet, err := testfleet.Start(context.Background(), testfleet.Options{Dir: dir, Names: []string{"us", "eu", "ap"}})
	if err != nil {
		return err
	}
	defer fleet.Stop()
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	// If "up" was interrupted, this write ends the process, and the clusters with it.
	fmt.Print(ready)
	if err := errors.Join(os.Stdout.Close(), os.Stderr.Close()); err != nil {
		return err
	}
	for {
		connection, err := listener.Accept()
		if err != nil {
			return err
		}
		// "up" only connects. "down" sends a byte, and waits for the close.
		count, _ := connection.Read(make([]byte, 1))
		if count > 0 {
			fleet.Stop()
			return connection.Close()
		}
		_ = connection.Close()
	}
}

func down() error {
	connection, err := net.Dial("unix", socket)
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED) {
		fmt.Println("The demo is not running.")
		return os.RemoveAll(dir)
	}
	if err != nil {
		return err
	}
	if _, err := connection.Write([]byte{0}); err != nil {
		return err
	}
	if _, err := io.ReadAll(connection); err != nil {
		return err
	}
	fmt.Println("Stopped the clusters us, eu and ap.")
	return os.RemoveAll(dir)
}
