package connectx

import (
	"bytes"
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// errno is an error in the C library's words.
type errno string

func (e errno) Error() string { return string(e) }

// Is lets the interpreter's globbing recognise a missing file.
func (e errno) Is(target error) bool { return e == errNoEntry && target == fs.ErrNotExist }

const (
	errNoEntry      errno = "No such file or directory"
	errAccess       errno = "Permission denied"
	errNotPermitted errno = "Operation not permitted"
	errInvalid      errno = "Invalid argument"
	errExists       errno = "File exists"
	errIsDir        errno = "Is a directory"
	errNotDir       errno = "Not a directory"
	errNotEmpty     errno = "Directory not empty"
	errLoop         errno = "Too many levels of symbolic links"
	errNoDevice     errno = "No such device"
	errUnsupported  errno = "Operation not supported"
	errNoSpace      errno = "No space left on device"
)

const (
	root        = "root"
	maxFileSize = 16 << 20
)

type entries map[string]*node

// node is a file, directory or symbolic link. The kernel's nodes have functions instead of content.
type node struct {
	mode  fs.FileMode
	owner string // empty for root
	data  string // content, or a link's target
	kids  entries

	list  func() entries // fills kids on first use
	read  func() (string, error)
	write func(string) error
}

func dir(kids entries) *node          { return &node{mode: fs.ModeDir | 0o755, kids: kids} }
func lazy(list func() entries) *node  { return &node{mode: fs.ModeDir | 0o755, list: list} }
func symlink(target string) *node     { return &node{mode: fs.ModeSymlink | 0o777, data: target} }
func fixed(line string) *node         { return &node{mode: 0o444, data: line + "\n"} }
func (n *node) isLink() bool          { return n.mode&fs.ModeSymlink != 0 }
func (n *node) ownedBy(u string) bool { return u == root || u == n.owner }
func within(p, top string) bool       { return p == top || strings.HasPrefix(p, top+"/") }
func isKernel(p string) bool          { return within(p, "/sys") || within(p, "/proc") || within(p, "/dev") }
func isScratch(p string) bool         { return within(p, "/tmp") || within(p, "/run") }

func (n *node) names() []string {
	names := slices.AppendSeq(make([]string, 0, len(n.children())), maps.Keys(n.kids))
	slices.Sort(names)
	return names
}

func (n *node) children() entries {
	if n.kids == nil && n.list != nil {
		n.kids = n.list()
	}
	return n.kids
}

// allows checks read (4), write (2) or execute (1) permission.
func (n *node) allows(user string, want fs.FileMode) bool {
	switch user {
	case root:
		return want&1 == 0 || n.mode&0o111 != 0 || n.mode.IsDir()
	case n.owner:
		return n.mode>>6&want == want
	}
	return n.mode&want == want
}

// place is where a path leads. Its node is nil if only the last element is missing.
type place struct {
	path         string // with links resolved
	parent, node *node
}

// locate walks an absolute path as user. It follows a link in the last element only if asked.
func (h *host) locate(user, name string, follow bool) (place, error) {
	var room [128]byte
	parent, n, at, err := h.walk(user, room[:0], follow, name)
	if err != nil {
		return place{}, err
	}
	return place{path: cmp.Or(string(at), "/"), parent: parent, node: n}, nil
}

// walk is locate for a path in pieces, each below the one before. It appends the resolved path to at.
func (h *host) walk(user string, at []byte, follow bool, pieces ...string) (parent, n *node, _ []byte, err error) {
	// stack is the nodes walked through. todo is the rest of the path, last piece first.
	stack, todo := append(make([]*node, 0, 16), h.root), append(make([]string, 0, 8), pieces...)
	slices.Reverse(todo)
	for hops := 0; len(todo) > 0; {
		part, end := todo[len(todo)-1], 0
		for end < len(part) && part[end] != '/' {
			end++
		}
		if end < len(part) {
			part, todo[len(todo)-1] = part[:end], part[end+1:]
		} else {
			todo = todo[:len(todo)-1]
		}
		here := stack[len(stack)-1]
		switch {
		case !here.mode.IsDir():
			return nil, nil, nil, errNotDir
		case part == "" || part == ".":
			continue
		case !here.allows(user, 1):
			return nil, nil, nil, errAccess
		case part == "..":
			stack, at = stack[:max(1, len(stack)-1)], at[:max(0, bytes.LastIndexByte(at, '/'))]
			continue
		}
		switch next := here.children()[part]; {
		case next == nil && slices.ContainsFunc(todo, func(rest string) bool { return strings.Trim(rest, "/") != "" }):
			return nil, nil, nil, errNoEntry
		case next == nil:
			return here, nil, append(append(at, '/'), part...), nil
		case next.isLink() && (follow || len(todo) > 0):
			if hops++; hops > 40 {
				return nil, nil, nil, errLoop
			}
			if todo = append(todo, next.data); path.IsAbs(next.data) {
				stack, at = stack[:1], at[:0]
			}
		default:
			stack, at = append(stack, next), append(append(at, '/'), part...)
		}
	}
	return stack[max(0, len(stack)-2)], stack[len(stack)-1], at, nil
}

// node is find for a caller that needs no more than the node. The path may be in pieces.
func (h *host) node(user string, follow bool, pieces ...string) (*node, error) {
	var room [128]byte
	_, n, _, err := h.walk(user, room[:0], follow, pieces...)
	if err == nil && n == nil {
		err = errNoEntry
	}
	return n, err
}

// find is locate for something that must exist.
func (h *host) find(user, name string, follow bool) (place, error) {
	p, err := h.locate(user, name, follow)
	if err == nil && p.node == nil {
		err = errNoEntry
	}
	return p, err
}

func (h *host) readFile(user string, pieces ...string) (string, error) {
	n, err := h.node(user, true, pieces...)
	switch {
	case err != nil:
		return "", err
	case !n.allows(user, 4):
		return "", errAccess
	case n.mode.IsDir():
		return "", errIsDir
	case n.read != nil:
		return n.read()
	}
	return n.data, nil
}

// content is a file's text as root reads it, or nothing.
func (h *host) content(name string) string {
	text, _ := h.readFile(root, name) // a missing file is an empty one
	return text
}

// writable says whether user could open name for writing.
func (h *host) writable(user, name string) (place, error) {
	p, err := h.locate(user, name, true)
	switch {
	case err != nil:
		return p, err
	case p.node == nil:
		if isKernel(p.path) || !p.parent.allows(user, 2) {
			return p, errAccess
		}
	case p.node.mode.IsDir():
		return p, errIsDir
	case !p.node.allows(user, 2), isKernel(p.path) && p.node.write == nil:
		return p, errAccess
	case h.lockedDown() && within(p.path, debugfs):
		return p, errNotPermitted
	}
	return p, nil
}

func (h *host) writeFile(user, name, text string, mode fs.FileMode, keep bool) error {
	p, err := h.writable(user, name)
	switch {
	case err != nil:
		return err
	case p.node == nil:
		p.node = &node{mode: mode, owner: user}
		p.parent.kids[path.Base(p.path)] = p.node
	case p.node.write != nil:
		return p.node.write(text)
	case keep:
		text = p.node.data + text
	}
	if len(text) > maxFileSize {
		return errNoSpace
	}
	p.node.data = text
	return nil
}

// put places a node, making its directories, with no checks.
func (h *host) put(name string, n *node) {
	at := h.root
	parts := strings.Split(name[1:], "/")
	for _, part := range parts[:len(parts)-1] {
		if next := at.kids[part]; next == nil || next.kids == nil {
			at.kids[part] = dir(entries{})
		}
		at = at.kids[part]
	}
	at.kids[parts[len(parts)-1]] = n
}

func (h *host) putFile(name string, mode fs.FileMode, text string) {
	h.put(name, &node{mode: mode, data: text})
}

// namesIn lists a directory as root sees it, or nothing.
func (h *host) namesIn(name string) []string {
	p, err := h.find(root, name, true)
	if err != nil {
		return nil
	}
	return p.node.names()
}

// fileInfo is a copy of a node's metadata, safe to use without the lock.
type fileInfo struct {
	name string
	mode fs.FileMode
	size int64
}

func (n *node) info(name string) fileInfo {
	if n.read != nil {
		return fileInfo{name, n.mode, 4096} // sysfs reports a page, whatever the content
	}
	return fileInfo{name, n.mode, int64(len(n.data))}
}

func (f fileInfo) Name() string               { return f.name }
func (f fileInfo) Size() int64                { return f.size }
func (f fileInfo) Mode() fs.FileMode          { return f.mode }
func (f fileInfo) ModTime() time.Time         { return time.Time{} }
func (f fileInfo) IsDir() bool                { return f.mode.IsDir() }
func (f fileInfo) Sys() any                   { return nil }
func (f fileInfo) Type() fs.FileMode          { return f.mode.Type() }
func (f fileInfo) Info() (fs.FileInfo, error) { return f, nil }
