package render

import (
	"cmp"
	_ "crypto/sha256" // a digest is valid only if its hash is linked in
	_ "crypto/sha512"
	"fmt"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// image is a reference taken apart. Tag and digest include their separators.
type image struct {
	name, tag, digest string
	// normalised is the name in full, such as docker.io/library/redis. It is the
	// name as written if that is not valid, as with a placeholder in capitals.
	normalised string
}

func parseImage(text string) image {
	var parsed image
	if at := strings.IndexByte(text, '@'); at >= 0 {
		text, parsed.digest = text[:at], text[at:]
	}
	if colon := strings.LastIndexByte(text, ':'); colon > strings.LastIndexByte(text, '/') {
		text, parsed.tag = text[:colon], text[colon:]
	}
	parsed.name, parsed.normalised = text, text
	if named, err := reference.ParseNormalizedNamed(text); err == nil {
		parsed.normalised = named.Name()
	}
	return parsed
}

// below is two path segments. Appended to a prefix, it makes a name that
// normalises without gaining "library/".
const below = "/x/x"

// imageRule is an entry of images with its variables filled in.
type imageRule struct {
	spec.Image
	// name and prefix are normalised.
	name, prefix string
}

// rewrite returns the new reference, and whether the rule matches.
func (r imageRule) rewrite(old image) (string, bool) {
	rewritten := old.name
	switch {
	case r.NewRegistry != "":
		_, path, ok := strings.Cut(old.normalised, "/")
		return r.NewRegistry + "/" + path + old.tag + old.digest, ok
	case old.normalised == r.name:
		rewritten = cmp.Or(r.NewName, r.NewPrefix, old.name)
	case r.Prefix == "" || !strings.HasPrefix(old.normalised, r.prefix+"/"):
		return "", false
	case r.NewPrefix != "":
		rewritten = r.NewPrefix + strings.TrimPrefix(old.normalised, r.prefix)
	}
	if r.NewTag == "" && r.Digest == "" {
		return rewritten + old.tag + old.digest, true
	}
	if r.NewTag != "" {
		rewritten += ":" + r.NewTag
	}
	if r.Digest != "" {
		rewritten += "@" + r.Digest
	}
	return rewritten, true
}

func compileImage(e *expander, entry spec.Image, at spec.Field) imageRule {
	fill := func(key string, field *string, valid func(string) bool, hint string) {
		if *field == "" {
			return
		}
		text, complete := e.text(*field, at.Key(key))
		*field = strings.TrimSuffix(text, "/")
		if complete && (*field == "" || !valid(*field)) {
			e.fail(at.Key(key), hint, "%s cannot be %q", at.Key(key), text)
		}
	}
	bare := func(name string) bool { return parseImage(name).name == name }
	isName := func(name string) bool { return bare(name) && validImage(name) }
	isPrefix := func(prefix string) bool { return isName(prefix + below) }
	isHost := func(host string) bool {
		named, err := reference.ParseNormalizedNamed(host + below)
		return err == nil && (reference.Domain(named) != "docker.io" || strings.Contains(host, "docker.io"))
	}
	const prefixHint = "write a registry and any leading path, such as ghcr.io/acme"
	fill("name", &entry.Name, bare, "leave out the tag and digest: a name matches them all")
	fill("newName", &entry.NewName, isName, "write an image's name in lower case; a tag goes in newTag")
	fill("newTag", &entry.NewTag, func(tag string) bool { return reference.TagRegexp.FindString(tag) == tag },
		`a tag has at most 128 letters, digits, "_", "." and "-"`)
	fill("digest", &entry.Digest, func(digest string) bool { return validImage("x@" + digest) }, "write sha256: and 64 hexadecimal digits")
	fill("prefix", &entry.Prefix, isPrefix, prefixHint)
	fill("newPrefix", &entry.NewPrefix, isPrefix, prefixHint)
	fill("newRegistry", &entry.NewRegistry, isHost, "write a host with a dot or a port, such as registry.example.com")

	rule := imageRule{Image: entry, prefix: strings.TrimSuffix(parseImage(entry.Prefix+below).normalised, below)}
	if whole := cmp.Or(entry.Name, entry.Prefix); parseImage(whole).name == whole {
		rule.name = parseImage(whole).normalised
	}
	return rule
}

func validImage(text string) bool {
	_, err := reference.ParseNormalizedNamed(text)
	return err == nil
}

func (b *binding) addImages(e *expander) {
	if len(b.Spec.Images) == 0 {
		return
	}
	at := spec.Field{"spec", "images"}
	var rules []imageRule
	standIns, problems := e.standIns, len(e.problems)
	for i, entry := range b.Spec.Images {
		rules = append(rules, compileImage(e, entry, at.Item(i)))
	}
	if e.standIns > standIns {
		// A stand-in makes no valid digest or registry, and whoever accepts one has no use for the images.
		e.problems, b.failed = e.problems[:problems], true
		return
	}
	b.actions = append(b.actions, action{at, func(content map[string]any) (map[string]any, error) {
		if manifest.PodSpecPath(content) == nil {
			return content, nil
		}
		content = runtime.DeepCopyJSON(content)
		for _, container := range manifest.Containers(content) {
			if old, _ := container["image"].(string); old != "" {
				rewritten := b.rewriteImage(rules, old)
				if !validImage(rewritten) && validImage(old) {
					return nil, fmt.Errorf("%q would become %q, which is not a valid image", old, rewritten)
				}
				container["image"] = rewritten
			}
		}
		return content, nil
	}})
}

// rewriteImage applies the first rule that matches, and takes note of all that do.
func (b *binding) rewriteImage(rules []imageRule, text string) string {
	old := parseImage(text)
	b.seenImages.Insert(old.name)
	for i, rule := range slices.Backward(rules) {
		if rewritten, ok := rule.rewrite(old); ok {
			b.matchedImages.Insert(i)
			text = rewritten
		}
	}
	return text
}

func (o *override) reportUnmatchedImages(problems *manifest.Problems) {
	for i, entry := range o.Spec.Images {
		if o.matchedImages.Has(i) {
			continue
		}
		wanted := cmp.Or(entry.Name, entry.Prefix)
		hint := "no template that it selects has a container and is placed on its clusters; if that is intended, set spec.optional: true"
		if seen := o.seenImages.UnsortedList(); len(seen) > 0 {
			hint = spec.Suggest(wanted, "images", seen)
			if slices.Sort(seen); entry.Name != "" {
				if full := slices.IndexFunc(seen, func(name string) bool { return strings.HasSuffix(name, "/"+wanted) }); full >= 0 {
					hint = fmt.Sprintf("did you mean %q?", seen[full])
				}
			}
		}
		at := spec.Field{"spec", "images"}.Item(i)
		problems.Add(o.Problem(at, hint, ": %s (%s) matches no image on any cluster", at[1:], cmp.Or(wanted, "newRegistry")))
	}
}
