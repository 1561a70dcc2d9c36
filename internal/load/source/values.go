package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v2"
	kjson "sigs.k8s.io/json"
)

var (
	errDuplicate = errors.New("a key is given twice")
	errKey       = errors.New("a key must be text")
	errNumber    = errors.New("a number is infinite, too large or not a number")
	errTrailing  = errors.New("content after the end of the document")
)

// decode parses a chunk with the parsers that kubectl uses. When strict, a
// repeated key gives errDuplicate. Other errors may quote values: see explain.
func (c *chunk) decode(strict bool) (any, error) {
	var value any
	if c.json {
		duplicates, err := kjson.UnmarshalStrict(c.text, &value, kjson.DisallowDuplicateFields)
		if err != nil {
			return nil, errNumber // the syntax was checked when the file was split
		}
		if strict && len(duplicates) > 0 {
			return nil, errDuplicate
		}
		if depth(value) > maxDepth {
			return nil, errTooDeep
		}
		return value, nil
	}

	decoder := yaml.NewDecoder(bytes.NewReader(c.text))
	decoder.SetStrict(strict)
	err := decoder.Decode(&value)
	if _, repeated := errors.AsType[*yaml.TypeError](err); repeated && strict {
		return nil, errDuplicate
	}
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// kubectl stops here, and silently drops whatever follows.
	switch err := decoder.Decode(new(any)); {
	case err == nil:
		return nil, errTrailing
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	return jsonValue(value, strict, 1)
}

func depth(value any) int {
	deepest := 0
	switch value := value.(type) {
	case map[string]any:
		for _, item := range value {
			deepest = max(deepest, depth(item))
		}
	case []any:
		for _, item := range value {
			deepest = max(deepest, depth(item))
		}
	}
	return deepest + 1
}

// jsonValue gives what writing a YAML value as JSON and reading it back would,
// as kubectl does, without the cost. FuzzParse holds the two equal.
func jsonValue(value any, strict bool, level int) (any, error) {
	if level > maxDepth {
		return nil, errTooDeep
	}
	var err error
	switch typed := value.(type) {
	case map[any]any:
		fields := make(map[string]any, len(typed))
		for key, item := range typed {
			name, ok := jsonKey(key)
			if !ok {
				return nil, errKey
			}
			if fields[name], err = jsonValue(item, strict, level+1); err != nil {
				return nil, err
			}
		}
		if strict && len(fields) < len(typed) {
			return nil, errDuplicate
		}
		return fields, nil
	case []any:
		for i, item := range typed {
			if typed[i], err = jsonValue(item, strict, level+1); err != nil {
				return nil, err
			}
		}
	case string:
		if !utf8.ValidString(typed) { // from !!binary
			return string([]rune(typed)), nil
		}
	case int:
		return int64(typed), nil
	case uint64:
		return float64(typed), nil
	case float64:
		if math.IsInf(typed, 0) || math.IsNaN(typed) {
			return nil, errNumber
		}
		if whole, err := strconv.ParseInt(strconv.FormatFloat(typed, 'f', -1, 64), 10, 64); err == nil {
			return whole, nil
		}
	case time.Time:
		return typed.Format(time.RFC3339Nano), nil
	}
	return value, nil
}

func jsonKey(key any) (string, bool) {
	switch key := key.(type) {
	case string:
		return key, utf8.ValidString(key)
	case int, int64, bool:
		return fmt.Sprint(key), true
	case float64:
		return strconv.FormatFloat(key, 'g', -1, 32), math.Abs(key) <= math.MaxFloat32
	}
	return "", false
}
