package logs

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"time"
)

// maxLine bounds the memory that a log with no line ends can take.
const maxLine = 1 << 20

// eachLine passes on whole lines. Half a line before a broken connection is
// dropped, since the next connection brings all of it.
func eachLine(body io.Reader, handle func(string)) error {
	reader := bufio.NewReader(body)
	var line []byte
	for {
		part, err := reader.ReadSlice('\n')
		if len(line) <= maxLine+len("\r\n") {
			line = append(line, part...)
		}
		ended := errors.Is(err, io.EOF)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil && !ended:
			return err
		case len(line) > 0:
			text := strings.TrimSuffix(strings.TrimSuffix(string(line), "\n"), "\r")
			if len(text) > maxLine {
				text = text[:maxLine] + "… (cut at 1 MiB)"
			}
			handle(text)
		}
		if line = line[:0]; ended {
			return nil
		}
	}
}

// position is how far a log has been shown: up to a time, and so many lines at that very time.
type position struct {
	time  time.Time
	lines int
}

func (p *position) advance(stamp time.Time) {
	if stamp.After(p.time) {
		*p = position{time: stamp}
	}
	if stamp.Equal(p.time) {
		p.lines++
	}
}

// skip reports whether a line was shown before, and counts it off. A server
// resumes only at a whole second, so it repeats some.
func (p *position) skip(stamp time.Time) bool {
	if stamp.Equal(p.time) && p.lines > 0 {
		p.lines--
		return true
	}
	return stamp.Before(p.time)
}
