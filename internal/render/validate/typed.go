package validate

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// structFields caches fieldsOf, by reflect.Type.
var structFields sync.Map

// fieldsOf returns the types of a struct's fields by their JSON names.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	cached, _ := structFields.Load(t)
	if fields, ok := cached.(map[string]reflect.Type); ok {
		return fields
	}
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && field.Anonymous {
			maps.Copy(fields, fieldsOf(field.Type))
		} else if name != "" && name != "-" {
			fields[name] = field.Type
		}
	}
	structFields.Store(t, fields)
	return fields
}

// typed checks a value against the Go type that a server decodes it into.
func (w *walker) typed(value any, t reflect.Type) {
	if fitsAnything(value) {
		return
	}
	switch t.Kind() {
	case reflect.Pointer:
		w.typed(value, t.Elem())
	case reflect.Struct:
		w.structure(value, t)
	case reflect.Map:
		w.expect(value, "object")
		members, _ := value.(map[string]any)
		for key, member := range members {
			w.enter(key)
			w.typed(member, t.Elem())
			w.leave()
		}
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			w.expect(value, "string")
			return
		}
		w.expect(value, "array")
		items, _ := value.([]any)
		for i, item := range items {
			w.enter(strconv.Itoa(i))
			w.typed(item, t.Elem())
			w.leave()
		}
	case reflect.String:
		w.expect(value, "string")
	case reflect.Bool:
		w.expect(value, "boolean")
	case reflect.Int, reflect.Int32, reflect.Int64:
		w.expect(value, "integer")
	default:
	}
}

func (w *walker) structure(value any, t reflect.Type) {
	switch {
	case t == reflect.TypeFor[resource.Quantity]():
		w.quantity(value)
	case t == reflect.TypeFor[intstr.IntOrString]():
		w.expect(value, "integer", "string")
	case t == reflect.TypeFor[apiextensionsv1.JSONSchemaProps]():
		// A CRD's schema can be megabytes, and a generator wrote it.
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		// Its Go fields say nothing of its JSON.
	case w.expect(value, "object"):
		members, _ := value.(map[string]any)
		fields := fieldsOf(t)
		for key, member := range members {
			w.enter(key)
			if field := fields[key]; field != nil {
				w.typed(member, field)
			} else if member != nil {
				w.unknown(slices.Collect(maps.Keys(fields)))
			}
			w.leave()
		}
	}
}

func (w *walker) quantity(value any) {
	text, isText := value.(string)
	if !isText {
		w.expect(value, "number", "string")
		return
	}
	if _, err := resource.ParseQuantity(strings.TrimSpace(text)); err != nil {
		w.add(WrongType, "write it as in 500m, 2, 128Mi or 1G", "%s is not a quantity", w.place())
	}
}
