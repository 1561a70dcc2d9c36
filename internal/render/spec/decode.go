package spec

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

const halfDeleted = "fill it in, or delete it whole"

// decode stores a parsed value in a Go value, and reports every part that does
// not fit. Messages never quote a value, which might be meant for a Secret.
func (c *checker) decode(value any, into reflect.Value, at Field) {
	switch kind := into.Kind(); {
	case into.Type() == reflect.TypeFor[any]():
		into.Set(reflect.ValueOf(&value).Elem())
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		c.decode(value, into.Elem(), at)
	case value == nil:
		c.fail(at, halfDeleted, "%s has nothing after it", at)
	case fits(value, reflect.String) && shortField(into.Type()) != nil:
		into.FieldByIndex(shortField(into.Type())).Set(reflect.ValueOf(value))
	case !fits(value, kind) && at[0] == "metadata":
		c.faults = append(c.faults, at) // reported on reading, as for any object
	case !fits(value, kind) && kind == reflect.Int64:
		c.fail(at, "write it without quotes or a fraction", "%s must be a whole number", at)
	case !fits(value, kind):
		c.fail(at, typeHint(value, into.Type()), "%s must be %s, not %s", at, describe(kind), describe(reflect.TypeOf(value).Kind()))
	case kind == reflect.Struct:
		fields, _ := value.(map[string]any)
		c.decodeStruct(fields, into, at)
	case kind == reflect.Map:
		entries, _ := value.(map[string]any)
		c.decodeMap(entries, into, at)
	case kind == reflect.Slice:
		items, _ := value.([]any)
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
		for i, item := range items {
			c.decode(item, into.Index(i), at.Item(i))
		}
	default:
		into.Set(reflect.ValueOf(value).Convert(into.Type()))
	}
}

func (c *checker) decodeMap(entries map[string]any, into reflect.Value, at Field) {
	into.Set(reflect.MakeMap(into.Type()))
	for key, value := range entries {
		entry := reflect.New(into.Type().Elem()).Elem()
		if value != nil || entry.Kind() != reflect.Pointer {
			c.decode(value, entry, at.Key(key))
		}
		into.SetMapIndex(reflect.ValueOf(key), entry)
	}
}

func (c *checker) decodeStruct(given map[string]any, into reflect.Value, at Field) {
	fields := fieldsOf(into.Type())
	meant := map[string]bool{}
	for key, value := range given {
		if field, ok := fields[key]; ok {
			c.decodeField(value, into.FieldByIndex(field.Index), field.Tag, at.Key(key))
			continue
		}
		meant[manifest.Nearest(key, slices.Collect(maps.Keys(fields)))] = true
		c.fail(at.Key(key), unknownFieldHint(key, fields, at), "unknown field %s", at.Key(key))
	}
	for key, field := range fields {
		if _, ok := given[key]; !ok && is(field.Tag, "required") && !meant[key] {
			c.fail(at.Key(key), field.Tag.Get("doc"), "%s is missing", at.Key(key))
		}
	}
}

func (c *checker) decodeField(value any, into reflect.Value, tag reflect.StructTag, at Field) {
	if value == nil && is(tag, "nullable") {
		return
	}
	before := len(c.faults)
	c.decode(value, into, at)
	if len(c.faults) > before {
		return
	}
	if (into.Kind() == reflect.String || is(tag, "filled")) && into.Len() == 0 {
		c.fail(at, halfDeleted, "%s is empty", at)
	} else if enum := tag.Get("enum"); enum != "" {
		if valid := strings.Split(enum, ","); !slices.Contains(valid, into.String()) {
			c.fail(at, Suggest(into.String(), "values", valid), "%s cannot be %q", at, into.String())
		}
	}
}

// fieldsOf returns a struct's fields by their names in the files.
func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(t) {
		if name := strings.TrimSuffix(field.Tag.Get("json"), ",omitempty"); name != "" {
			fields[name] = field
		}
	}
	return fields
}

// shortField returns the index of the field that a string may stand for, or nil.
func shortField(t reflect.Type) []int {
	if t.Kind() == reflect.Struct {
		for _, field := range fieldsOf(t) {
			if is(field.Tag, "short") {
				return field.Index
			}
		}
	}
	return nil
}

func is(tag reflect.StructTag, property string) bool {
	return slices.Contains(strings.Split(tag.Get("is"), ","), property)
}

// unknownFieldHint also looks one level down, for a slip of indentation.
func unknownFieldHint(key string, fields map[string]reflect.StructField, at Field) string {
	names := slices.Sorted(maps.Keys(fields))
	for _, name := range names {
		if inner := fields[name].Type; inner.Kind() == reflect.Struct && manifest.Nearest(key, names) == "" {
			if _, ok := fieldsOf(inner)[key]; ok {
				return "it belongs under " + at.Key(name).String()
			}
		}
	}
	return Suggest(key, "fields", names)
}

func fits(value any, want reflect.Kind) bool {
	got := reflect.TypeOf(value).Kind()
	switch want {
	case reflect.Struct:
		return got == reflect.Map
	case reflect.Interface:
		return got != reflect.Map && got != reflect.Slice
	default:
		return got == want
	}
}

func describe(kind reflect.Kind) string {
	switch kind {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "a boolean"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a map"
	case reflect.Interface:
		return "a string, number or boolean"
	default:
		return "a number"
	}
}

func typeHint(value any, want reflect.Type) string {
	switch kind := want.Kind(); {
	case kind == reflect.String && fits(value, reflect.Interface):
		return "put it in quotes"
	case kind == reflect.Bool:
		return "write true or false, without quotes"
	case kind == reflect.Slice:
		return `put it in [brackets], or start each item with "- "`
	case want == reflect.TypeFor[ClusterSelector]():
		return "write {names: [NAME]} or {matchLabels: {KEY: VALUE}}"
	case kind == reflect.Struct:
		return Suggest("", "fields", slices.Collect(maps.Keys(fieldsOf(want))))
	default:
		return ""
	}
}
