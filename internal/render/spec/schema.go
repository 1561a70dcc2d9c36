package spec

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Schema is the part of JSON Schema, draft 7, that the documents need.
type Schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     *int               `json:"minimum,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	// Additional is false, or the *Schema of a map's values.
	Additional    any       `json:"additionalProperties,omitempty"`
	Items         *Schema   `json:"items,omitempty"`
	MinItems      int       `json:"minItems,omitempty"`
	MinProperties int       `json:"minProperties,omitempty"`
	If            *Schema   `json:"if,omitempty"`
	Then          *Schema   `json:"then,omitempty"`
	AllOf         []*Schema `json:"allOf,omitempty"`
}

// JSONSchema describes the documents, from their Go types. It lets templates
// pass, since they share files with them.
func JSONSchema() *Schema {
	having := func(name string, value *Schema) *Schema {
		return &Schema{Type: []string{"object"}, Properties: map[string]*Schema{name: value}, Required: []string{name}}
	}
	names := slices.Sorted(maps.Keys(kinds()))
	ours := having("kind", &Schema{Enum: names})
	ours.Properties["apiVersion"] = &Schema{Enum: []string{APIVersion}}
	for _, name := range names {
		ours.AllOf = append(ours.AllOf, &Schema{If: having("kind", &Schema{Enum: []string{name}}), Then: schemaOf(reflect.TypeOf(kinds()[name]).Elem())})
	}
	return &Schema{
		Dialect: "http://json-schema.org/draft-07/schema#", Title: APIVersion,
		If: having("apiVersion", &Schema{Pattern: "^" + strings.ReplaceAll(Group, ".", `\.`) + "/"}), Then: ours,
	}
}

func schemaOf(t reflect.Type) *Schema {
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.String:
		return &Schema{Type: []string{"string"}}
	case reflect.Bool:
		return &Schema{Type: []string{"boolean"}}
	case reflect.Int64:
		return &Schema{Type: []string{"integer"}, Minimum: new(0)}
	case reflect.Slice:
		return &Schema{Type: []string{"array"}, Items: schemaOf(t.Elem())}
	case reflect.Map:
		values := schemaOf(t.Elem())
		if t.Elem().Kind() == reflect.Pointer {
			values.Type = append(values.Type, "null")
		}
		return &Schema{Type: []string{"object"}, Additional: values}
	case reflect.Struct:
		return schemaOfStruct(t)
	}
	if t == reflect.TypeFor[Scalar]() {
		return &Schema{Type: []string{"string", "number", "boolean"}}
	}
	return &Schema{}
}

func schemaOfStruct(t reflect.Type) *Schema {
	s := &Schema{Type: []string{"object"}, Properties: map[string]*Schema{}, Additional: false}
	for name, field := range fieldsOf(t) {
		property := schemaOf(field.Type)
		property.Description = field.Tag.Get("doc")
		if enum := field.Tag.Get("enum"); enum != "" {
			property.Enum = strings.Split(enum, ",")
		}
		if is(field.Tag, "filled") && property.Items != nil {
			property.MinItems = 1
		} else if is(field.Tag, "filled") {
			property.MinProperties = 1
		}
		if is(field.Tag, "nullable") && property.Type != nil {
			property.Type = append(property.Type, "null")
		}
		if s.Properties[name] = property; is(field.Tag, "required") {
			s.Required = append(s.Required, name)
		}
	}
	if shortField(t) != nil {
		s.Type = append(s.Type, "string")
	}
	slices.Sort(s.Required)
	return s
}
