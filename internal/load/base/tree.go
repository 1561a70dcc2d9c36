// Package base gets an earlier version of the user's files, from git or from a folder.
package base

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/load/git"
)

// Tree is an earlier version of a folder.
type Tree struct {
	// dir has the earlier version of current. Both are absolute.
	dir, current string
	// label stands for dir in messages, and temporary is what Close removes.
	label, temporary string
}

// Open returns the tree that ref names. input is a file or folder that is to be compared: a revision is
// one of its repository. The work tree and the index are never touched. The caller must close the tree.
func Open(ctx context.Context, ref, input string) (*Tree, error) {
	if strings.TrimSpace(ref) == "" || strings.HasPrefix(ref, "-") {
		return nil, fmt.Errorf("--base %q is neither a git revision nor a folder\n  write it as in --base origin/main, or --base ./old", ref)
	}
	home, err := resolve(input)
	if err != nil {
		return nil, err
	}
	if !isFolder(home) {
		home = filepath.Dir(home)
	}
	id, err := git.Run(ctx, home, nil, "rev-parse", "--verify", "--end-of-options", ref+"^{commit}")
	switch {
	case isFolder(ref) && err == nil:
		return nil, fmt.Errorf("--base %q is both a folder and a git revision\n  write ./%[1]s for the folder, or %[1]s~0 for the revision", ref)
	case isFolder(ref):
		return inFolder(ref, home)
	case err != nil:
		return nil, fmt.Errorf("--base %q is no folder, and git finds no such revision: %w\n"+
			"  check the spelling; a shallow clone needs 'git fetch' first", ref, err)
	}
	return checkOut(ctx, ref, id, home)
}

// inFolder takes a folder for a copy of the working directory. If it has nothing
// of the way from there to the files, it is a copy of the files' own folder.
func inFolder(folder, home string) (*Tree, error) {
	dir, dirErr := filepath.Abs(folder)
	working, workingErr := resolve(".")
	if err := errors.Join(dirErr, workingErr); err != nil {
		return nil, err
	}
	tree := &Tree{dir: dir, current: home, label: filepath.Clean(folder) + string(filepath.Separator)}
	if way, err := filepath.Rel(working, home); err == nil && filepath.IsLocal(way) {
		if first, _, _ := strings.Cut(way, string(filepath.Separator)); isFolder(filepath.Join(dir, first)) {
			tree.current = working
		}
	}
	return tree, nil
}

// checkOut writes a commit to a temporary folder, through an index of its own. Unlike
// git archive, that leaves out no file and gives each the content that a checkout would.
func checkOut(ctx context.Context, ref, id, home string) (*Tree, error) {
	top, err := git.Run(ctx, home, nil, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("--base %s: %w", ref, err)
	}
	temporary, err := os.MkdirTemp("", "kubectl-fed-base-")
	if err != nil {
		return nil, err
	}
	tree := &Tree{dir: filepath.Join(temporary, "tree"), current: filepath.Clean(top), label: ref + ":", temporary: temporary}
	if err := tree.write(ctx, top, id, tree.dir); err != nil {
		tree.Close()
		return nil, fmt.Errorf("--base %s: %w", ref, err)
	}
	return tree, nil
}

// write puts the files of a repository's commit into a folder, with those of each submodule that the user has checked out.
func (t *Tree) write(ctx context.Context, repository, commit, folder string) error {
	index := []string{"GIT_INDEX_FILE=" + filepath.Join(t.temporary, fmt.Sprintf("%x.index", sha256.Sum256([]byte(folder))))}
	for _, args := range [][]string{{"read-tree", commit}, {"checkout-index", "--all", "--prefix=" + filepath.ToSlash(folder) + "/"}} {
		if _, err := git.Run(ctx, repository, index, args...); err != nil {
			return err
		}
	}
	listed, err := git.Run(ctx, repository, index, "ls-files", "--stage", "-z")
	for _, entry := range submoduleEntry.FindAllStringSubmatch(listed, -1) {
		pinned, path := entry[1], filepath.FromSlash(entry[2])
		inner := filepath.Join(repository, path)
		if git.Top(inner) != inner {
			continue
		}
		if err := t.write(ctx, inner, pinned, filepath.Join(folder, path)); err != nil {
			return fmt.Errorf("the submodule %s lacks the commit that it had there: %w\n  run 'git fetch' in it", path, err)
		}
	}
	return err
}

var submoduleEntry = regexp.MustCompile(`(?:^|\x00)160000 (\w+) \d\t([^\x00]+)`)

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// resolve makes a path absolute, without links in its folders. A file that is a link has an earlier version of its own.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if isFolder(path) {
		return filepath.EvalSymlinks(path)
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}

// Close removes what Open wrote.
func (t *Tree) Close() {
	if t.temporary != "" {
		_ = os.RemoveAll(t.temporary)
	}
}

// Describe rewrites the tree's paths in a message as the user would write them, such as main:fed.yaml.
func (t *Tree) Describe(text string) string {
	return strings.ReplaceAll(text, t.dir+string(filepath.Separator), t.label)
}
