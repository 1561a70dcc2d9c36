package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// split cuts a file into documents that can be parsed independently. It returns
// none if the file as a whole is refused.
func (r *Reader) split(name string, data []byte) []*chunk {
	if r.full() {
		return nil
	}
	if len(data) > maxFileBytes {
		r.problems.Add(manifest.Problem{
			Origin:  manifest.Origin{File: name},
			Message: fmt.Sprintf("larger than the limit of %d MiB", maxFileBytes>>20),
			Hint:    "split it into several files",
		})
		return nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		r.problems.Errorf(manifest.Origin{File: name}, "cannot decode the text: %v", err)
		return nil
	}
	// kubectl ends the last line too, which shows in a final block scalar.
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}

	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			r.problems.Add(manifest.Problem{
				Origin: manifest.Origin{File: name, Line: number}, Message: "not UTF-8 text", Hint: "save the file as UTF-8",
			})
			return nil
		}
	}
	chunks, values := cutWithinLimit(name, text)
	if values > maxFileValues {
		r.problems.Add(manifest.Problem{Origin: manifest.Origin{File: name}, Message: errFileValues.Error(), Hint: "split it into several files"})
		return nil
	}
	if !r.admit(name, values) || !r.aliasesFit(name, chunks) {
		return nil
	}
	return chunks
}

// cut yields a file's YAML documents and JSON values.
func cut(name string, text []byte) iter.Seq[*chunk] {
	return func(yield func(*chunk) bool) {
		start := manifest.Origin{File: name, Line: 1}
		begin, offset, number := 0, 0, 0
		for line := range bytes.Lines(text) {
			number++
			if rest, ok := bytes.CutPrefix(line, []byte("---")); ok && isBlank(rest) {
				if !cutJSON(start, text[begin:offset], yield) {
					return
				}
				begin, start.Line = offset+len(line), number+1
			}
			offset += len(line)
		}
		cutJSON(start, text[begin:], yield)
	}
}

// cutJSON yields each value of concatenated JSON, or YAML whole. It reports whether more are wanted.
func cutJSON(start manifest.Origin, text []byte, yield func(*chunk) bool) bool {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return yield(newChunk(start, text))
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	for begin := int64(0); ; begin = decoder.InputOffset() {
		switch err := decoder.Decode(new(json.RawMessage)); {
		case errors.Is(err, io.EOF):
			return true
		case err != nil: // YAML's flow style, or a mistake that its parser will place
			return yield(newChunk(start, text[begin:]))
		}
		value := newChunk(start, text[begin:decoder.InputOffset()])
		value.json = true
		if !yield(value) {
			return false
		}
		start.Line += bytes.Count(value.text, []byte("\n"))
	}
}

// isBlank reports whether a line holds at most a comment.
func isBlank(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}

func firstContentLine(text []byte) int {
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !isBlank(line) {
			return number
		}
	}
	return 1
}

func lineOf(text []byte, offset int) int {
	return 1 + bytes.Count(text[:max(offset, 0)], []byte("\n"))
}
