package revision

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubectl-fed/kubectl-fed/internal/packing"
)

var errDamaged = errors.New("is damaged")

func pack[T any](content T) ([]byte, error) {
	// The first write to a cluster waits for this.
	return packing.Quick.Pack(content)
}

// The limits on what is unpacked bound the memory that damaged data can take.
// Two bytes of JSON can stand for a whole struct, so the size alone would not.
const (
	maxUnpacked = 256 << 20
	maxMaps     = 4_000_000
	maxValues   = 16_000_000
)

var errTooLarge = errors.New("unpacks to more than the limit of 256 MiB, 4,000,000 maps or 16,000,000 values")

// meter counts the JSON that is written to it, and fails once that is past a limit.
type meter struct{ size, maps, values int }

func (m *meter) Write(text []byte) (int, error) {
	m.size += len(text)
	m.maps += bytes.Count(text, []byte("{"))
	m.values += bytes.Count(text, []byte(","))
	if m.size > maxUnpacked || m.maps > maxMaps || m.values > maxValues {
		return 0, errTooLarge
	}
	return len(text), nil
}

// unpackTo reads to the end, which checks gzip's checksum.
func unpackTo(text io.Writer, packed []byte) error {
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		_, err = io.Copy(io.MultiWriter(&meter{}, text), unpacker)
	}
	if err != nil && !errors.Is(err, errTooLarge) {
		return errDamaged
	}
	return err
}

func checkSize(packed []byte) error { return unpackTo(io.Discard, packed) }

// unpack leaves out the decoder's error, which may quote a value.
func unpack[T any](packed []byte) (content T, _ error) {
	var text bytes.Buffer
	if err := unpackTo(&text, packed); err != nil {
		return content, err
	}
	if utiljson.Unmarshal(text.Bytes(), &content) != nil {
		return content, errDamaged
	}
	return content, nil
}
