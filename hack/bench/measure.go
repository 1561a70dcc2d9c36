//go:build unix

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"
)

const launchVerb = "launch"

// cost is what some processes took together.
type cost struct {
	Wall, CPU time.Duration
	// Memory is the sum of their peaks, in bytes.
	Memory   int64
	requests int
}

// job is commands that run at once. Each may have several tries.
type job struct {
	Kubeconfig string
	Commands   [][]string
	Tries      int
	// Accept is an exit code that counts as success, besides 0.
	Accept int
}

// measure runs a job from a new, small process, since a child's peak memory
// starts at that of its parent.
func measure(j job) (cost, error) {
	self, err := os.Executable()
	if err != nil {
		return cost{}, err
	}
	encoded, err := json.Marshal(j)
	if err != nil {
		return cost{}, err
	}
	launcher := exec.Command("sh", "-c", `ulimit -n 1024 && exec "$0" "$@"`, self, launchVerb, string(encoded))
	launcher.Stderr = os.Stderr
	printed, err := launcher.Output()
	if err != nil {
		return cost{}, fmt.Errorf("%q: %w", j.Commands[0], err)
	}
	var c cost
	err = json.Unmarshal(printed, &c)
	return c, err
}

func launch(args []string) int {
	var j job
	var total cost
	var mu sync.Mutex
	var running sync.WaitGroup
	failure := json.Unmarshal([]byte(args[0]), &j)
	start := time.Now()
	for _, command := range j.Commands {
		running.Go(func() {
			c, err := j.runOne(command)
			mu.Lock()
			defer mu.Unlock()
			total.CPU, total.Memory, failure = total.CPU+c.CPU, total.Memory+c.Memory, cmp.Or(failure, err)
		})
	}
	running.Wait()
	total.Wall = time.Since(start)
	if err := cmp.Or(failure, json.NewEncoder(os.Stdout).Encode(total)); err != nil {
		fmt.Fprintf(os.Stderr, "%.2000s\n", err)
		return 1
	}
	return 0
}

func (j job) runOne(words []string) (c cost, err error) {
	for range max(j.Tries, 1) {
		var complaints bytes.Buffer
		command := exec.Command(words[0], words[1:]...)
		command.Env, command.Stderr = append(os.Environ(), "KUBECONFIG="+j.Kubeconfig), &complaints
		var exited *exec.ExitError
		if err = command.Run(); err != nil && !errors.As(err, &exited) {
			return c, err
		}
		state := command.ProcessState
		c.CPU, c.Memory = c.CPU+state.UserTime()+state.SystemTime(), max(c.Memory, peakMemory(state))
		if err == nil || state.ExitCode() == j.Accept {
			return c, nil
		}
		err = fmt.Errorf("%w: %s", err, &complaints)
	}
	return c, err
}

func median(costs []cost) cost {
	middle := func(of func(cost) int64) int64 {
		var values []int64
		for _, c := range costs {
			values = append(values, of(c))
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	return cost{
		Wall:     time.Duration(middle(func(c cost) int64 { return int64(c.Wall) })),
		CPU:      time.Duration(middle(func(c cost) int64 { return int64(c.CPU) })),
		Memory:   middle(func(c cost) int64 { return c.Memory }),
		requests: int(middle(func(c cost) int64 { return int64(c.requests) })),
	}
}

func (c cost) megabytes() int64 { return c.Memory / 1_000_000 }

func peakMemory(state *os.ProcessState) int64 {
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak * 1024
}
