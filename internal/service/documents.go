package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lossless-fabric/lossless/internal/auth"
	"github.com/lossless-fabric/lossless/internal/document"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/importer"
)

// Documents takes in files of documents.
type Documents struct{ *core }

// File is a file to import.
type File struct {
	Name string `json:"name"`
	Text string `json:"text,omitempty"`
	Data []byte `json:"data,omitempty" doc:"The bytes in base64, instead of text"`
}

// Content is the file's bytes.
func (f File) Content() []byte {
	if f.Data != nil {
		return f.Data
	}
	return []byte(f.Text)
}

// ImportRequest is files to store, all or none.
type ImportRequest struct {
	Files      []File            `json:"files,omitempty" doc:"Documents, and inventories of other tools"`
	NetBox     *NetBox           `json:"netbox,omitempty" doc:"Takes the admin role"`
	Fabric     string            `json:"fabric,omitempty" doc:"The fabric of what does not name one"`
	Prune      bool              `json:"prune,omitempty" doc:"Remove the devices and links that the files do not mention"`
	DryRun     bool              `json:"dry_run,omitempty"`
	Platforms  map[string]string `json:"platforms,omitempty" doc:"Our platform for an inventory's name; for devices without one, for their role or *"`
	Credential string            `json:"credential,omitempty" doc:"With an inventory, the stored credential that becomes the fabric's default"`
}

// ImportResult says what an import did, or would do.
type ImportResult struct {
	Stored   []Stored `json:"stored"`
	Warnings []string `json:"warnings,omitempty"`
	DryRun   bool     `json:"dry_run,omitempty"`
	importer.Report
	// Fabric is the resulting document, in a dry run of one fabric.
	*fabric.Fabric
}

// Outcome is what storing did to a document.
type Outcome string

// The outcomes.
const (
	Created   Outcome = "created"
	Updated   Outcome = "updated"
	Unchanged Outcome = "unchanged"
)

// Stored is one stored document.
type Stored struct {
	Kind    document.Kind   `json:"kind"`
	Name    string          `json:"name"`
	Outcome Outcome         `json:"outcome" enum:"created,updated,unchanged"`
	Version int64           `json:"version,omitempty"`
	Changes *fabric.Changes `json:"changes,omitempty"`
}

// Describe says what happened, without the name.
func (s Stored) Describe() string {
	text := string(s.Outcome)
	if s.Version > 0 {
		text += fmt.Sprintf(", version %d", s.Version)
	}
	if c := s.Changes; c != nil && *c != (fabric.Changes{}) {
		text += fmt.Sprintf(" (devices +%d ~%d -%d, links +%d ~%d -%d)", c.DevicesAdded, c.DevicesChanged, c.DevicesRemoved, c.LinksAdded, c.LinksChanged, c.LinksRemoved)
	}
	return text
}

// Import stores the documents and inventories of some files. If any is wrong, none is stored.
func (s Documents) Import(ctx context.Context, request ImportRequest) (ImportResult, error) {
	if err := cmp.Or(auth.SignedIn(ctx), request.withNetBox(ctx)); err != nil {
		return ImportResult{}, err
	}
	docs, sources, problems, err := request.read()
	b, report := &batch{core: s.core, name: request.Fabric, prune: request.Prune}, importer.NoReport()
	add := func(docs []document.Document) {
		for i := 0; err == nil && i < len(docs); i++ {
			err = gather(&problems, b.add(ctx, docs[i]))
		}
	}
	// A contract needs its fabric, which an inventory may bring.
	contracts := slices.IndexFunc(append(docs, document.Document{Kind: document.Contract}), func(d document.Document) bool { return d.Kind == document.Contract })
	add(docs[:contracts])
	if b.broken = b.broken || problems != nil; err == nil && sources != nil && !b.broken {
		report, err = b.addInventories(ctx, &request, sources)
		err = gather(&problems, err)
	}
	add(docs[contracts:])
	if err = cmp.Or(err, fail.Invalid.Mark(problems.Err())); err != nil {
		return ImportResult{}, err
	}
	result, err := b.commit(ctx, request.DryRun)
	result.Report, result.Warnings = report, append(result.Warnings, request.unmatched(report)...)
	return result, err
}

// gather adds the problems that err holds, and returns any other error.
func gather(all *document.Problems, err error) error {
	if problems, ok := errors.AsType[document.Problems](err); ok {
		*all = append(*all, problems...)
		return nil
	}
	return err
}

// invalid marks a document's problems as the user's, and leaves any other error as it is.
func invalid(err error) error {
	if _, ok := errors.AsType[document.Problems](err); ok {
		return fail.Invalid.Mark(err)
	}
	return err
}

// put stores one document of a known kind and name. version is the one that the caller edited, or 0 for any.
func (c *core) put(ctx context.Context, kind document.Kind, name string, text []byte, version int64) (Stored, error) {
	doc, err := document.One(string(kind), text, kind)
	if err != nil {
		return Stored{}, invalid(err)
	}
	b := &batch{core: c, name: name, strict: true, prune: true, version: version}
	if err := b.add(ctx, doc); err != nil {
		return Stored{}, invalid(err)
	}
	return b.commitOne(ctx)
}
