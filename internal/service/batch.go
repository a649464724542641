package service

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/lossless-fabric/lossless/internal/auth"
	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/document"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/secret"
	"github.com/lossless-fabric/lossless/internal/store"
)

// batch is documents that are stored together or not at all.
type batch struct {
	*core
	// name is the fabric of a document that names none. With strict, it is a credential's too.
	name   string
	strict bool
	prune  bool
	// version is the one that the caller edited, or 0 for any.
	version int64

	credentials []*secret.Credential
	fabrics     []*draft
	contracts   []contractDraft
	// broken means that a fabric had problems, so that its contract need not report it missing.
	broken bool
}

// draft is a fabric being edited.
type draft struct {
	name string
	// stored is nil for a new fabric, and incoming gathers the batch's own documents.
	stored, incoming *fabric.Fabric
	version          int64
	// whole says that incoming already holds what stays of stored.
	whole bool
}

type contractDraft struct {
	*contract.Contract
	source string
}

func (b *batch) add(ctx context.Context, doc document.Document) error {
	switch doc.Kind {
	case document.Credential:
		return b.addCredential(ctx, doc)
	case document.Fabric:
		err := b.addFabric(ctx, doc)
		b.broken = b.broken || err != nil
		return err
	case document.Contract:
		return b.addContract(ctx, doc)
	}
	return nil // Split has reported it
}

// named fills in a name that the document leaves out, and reports one that contradicts the request.
func (b *batch) named(doc document.Document, key string, name *string) error {
	if *name = cmp.Or(*name, b.name); b.name != "" && *name != b.name {
		return doc.Locate(document.Problems{{Path: key, Message: fmt.Sprintf("the document is for %q, and the request for %q", *name, b.name)}})
	}
	return nil
}

func (b *batch) addCredential(ctx context.Context, doc document.Document) error {
	if err := auth.Require(ctx, auth.Admin, auth.Everywhere); err != nil {
		return err
	}
	name := ""
	if b.strict {
		name = b.name
	}
	c, err := secret.Read(doc, name)
	if err == nil && b.strict {
		err = b.named(doc, "name", &c.Name)
	}
	b.credentials = append(b.credentials, c)
	return err
}

// draft returns the batch's edit of a fabric, starting one if need be.
func (b *batch) draft(ctx context.Context, name string) (*draft, error) {
	if i := slices.IndexFunc(b.fabrics, func(d *draft) bool { return d.name == name }); i >= 0 {
		return b.fabrics[i], nil
	}
	if err := auth.Require(ctx, auth.Operator, name); err != nil {
		return nil, err
	}
	stored, info, err := b.store.Fabric(ctx, name)
	if err != nil && fail.KindOf(err) != fail.NotFound {
		return nil, err
	}
	if b.version != 0 && b.version != info.Version {
		return nil, fail.Outdated.New("you edited version %d of fabric %s, and it is now at %d: read it again", b.version, name, info.Version)
	}
	d := &draft{name: name, stored: stored, version: info.Version}
	b.fabrics = append(b.fabrics, d)
	return d, nil
}

func (b *batch) addFabric(ctx context.Context, doc document.Document) error {
	f := &fabric.Fabric{}
	if err := doc.Decode(f); err != nil {
		return err
	}
	if err := b.named(doc, "name", &f.Name); err != nil {
		return err
	}
	problems, err := b.merge(ctx, f)
	return cmp.Or(err, doc.Locate(problems))
}

// merge validates a fabric, and lays it over the batch's earlier ones of that name.
func (b *batch) merge(ctx context.Context, f *fabric.Fabric) (document.Problems, error) {
	d, err := b.draft(ctx, f.Name)
	if err != nil {
		return nil, err
	}
	known := d.incoming
	if !b.prune && d.stored != nil {
		known, _ = fabric.Merge(d.stored, cmp.Or(d.incoming, d.stored), false)
	}
	problems := f.Normalise(b.config.Specs, known)
	if problems == nil {
		d.incoming, _ = fabric.Merge(d.incoming, f, false)
	}
	return problems, nil
}

func (b *batch) addContract(ctx context.Context, doc document.Document) error {
	c, err := contract.Read(doc, b.config.Specs)
	if err != nil {
		return err
	}
	if err := b.named(doc, "fabric", &c.Fabric); err != nil {
		return err
	}
	if c.Fabric == "" && len(b.fabrics) == 1 {
		c.Fabric = b.fabrics[0].name
	}
	problem := func(format string, args ...any) error {
		return doc.Locate(document.Problems{{Path: "fabric", Message: fmt.Sprintf(format, args...)}})
	}
	switch {
	case b.broken:
		return nil
	case c.Fabric == "":
		return problem("the contract names no fabric: add fabric: NAME, or name the fabric to import into (on the command line, with --fabric)")
	case slices.ContainsFunc(b.contracts, func(other contractDraft) bool { return other.Fabric == c.Fabric }):
		return problem("this is a second contract for %s, and a fabric has one", c.Fabric)
	case !slices.ContainsFunc(b.fabrics, func(d *draft) bool { return d.name == c.Fabric }):
		if err := b.allow(ctx, auth.Operator, c.Fabric); fail.KindOf(err) == fail.NotFound {
			return problem("there is no fabric %q: import it first, or together with the contract", c.Fabric)
		} else if err != nil {
			return err
		}
	}
	source, err := doc.Text()
	b.contracts = append(b.contracts, contractDraft{c, source})
	return err
}

// pending is one document's part of the transaction.
type pending struct {
	Stored
	fabric string
	write  func(*store.Tx) error
}

func outcome(existed, same bool) Outcome {
	switch {
	case !existed:
		return Created
	case same:
		return Unchanged
	}
	return Updated
}

func (b *batch) commitOne(ctx context.Context) (Stored, error) {
	result, err := b.commit(ctx, false)
	if err != nil {
		return Stored{}, err
	}
	return result.Stored[0], nil
}

func (b *batch) commit(ctx context.Context, dryRun bool) (ImportResult, error) {
	result := ImportResult{DryRun: dryRun}
	var writes []pending
	var err error
	add := func(p pending, failed error) { writes, err = append(writes, p), cmp.Or(err, failed) }
	for _, c := range b.credentials {
		add(b.pendingCredential(ctx, c))
	}
	for _, d := range b.fabrics {
		add(b.pendingFabric(ctx, d, &result))
	}
	for _, c := range b.contracts {
		add(b.pendingContract(ctx, c))
	}
	for _, p := range writes {
		result.Stored = append(result.Stored, p.Stored)
	}
	if err != nil || dryRun {
		return result, err
	}
	return result, b.store.Write(ctx, func(tx *store.Tx) error {
		for _, p := range writes {
			if p.Outcome == Unchanged {
				continue
			}
			if err := p.write(tx); err != nil {
				return err
			}
			if err := tx.Log(ctx, store.Event{Fabric: p.fabric, Kind: fmt.Sprint(p.Kind, ".", p.Outcome), Subject: p.Name, Message: p.Describe()}); err != nil {
				return err
			}
		}
		return nil
	})
}

// A credential always counts as changed, so that nobody can test a guess against it.
func (b *batch) pendingCredential(ctx context.Context, c *secret.Credential) (pending, error) {
	_, err := b.store.Credential(ctx, c.Name)
	if err != nil && fail.KindOf(err) != fail.NotFound {
		return pending{}, err
	}
	p := pending{Stored: Stored{Kind: document.Credential, Name: c.Name, Outcome: outcome(err == nil, false)}}
	sealed, err := b.config.Keys.Seal(c)
	p.write = func(tx *store.Tx) error { return tx.PutCredential(ctx, c.Name, sealed) }
	return p, err
}

func (b *batch) pendingFabric(ctx context.Context, d *draft, result *ImportResult) (pending, error) {
	merged, changes := fabric.Merge(d.stored, d.incoming, b.prune || d.whole)
	if problems := merged.Normalise(b.config.Specs, nil); problems != nil {
		return pending{}, fail.Invalid.New("together with what fabric %s already holds: %w", d.name, problems)
	}
	if what := merged.Sensitive(d.stored); what != "" {
		if err := auth.Require(ctx, auth.Admin, d.name); err != nil {
			return pending{}, fail.Forbidden.New("this changes %s: %w", what, err)
		}
	}
	if err := b.mayActivate(ctx, d.stored, merged); err != nil {
		return pending{}, err
	}
	if result.DryRun && len(b.fabrics) == 1 {
		result.Fabric = merged
	}
	p := pending{fabric: d.name, Stored: Stored{Kind: document.Fabric, Name: d.name, Version: d.version, Changes: &changes}}
	if p.Outcome = outcome(d.stored != nil, reflect.DeepEqual(merged, d.stored)); p.Outcome != Unchanged {
		p.Version++
	}
	p.write = func(tx *store.Tx) error { return tx.PutFabric(ctx, merged, d.version) }
	stored, err := b.store.Credentials(ctx)
	for _, name := range merged.Credentials() {
		if !slices.ContainsFunc(stored, func(c store.SealedCredential) bool { return c.Name == name }) &&
			!slices.ContainsFunc(b.credentials, func(c *secret.Credential) bool { return c.Name == name }) {
			result.Warnings = append(result.Warnings, fmt.Sprintf("fabric %s names the credential %q, which is not stored yet", d.name, name))
		}
	}
	for _, h := range merged.Rollout.Hooks {
		if h.Command != "" && len(b.config.Hooks[h.Command]) == 0 {
			result.Warnings = append(result.Warnings, fmt.Sprintf("fabric %s names the hook command %q, which this server's configuration file lacks: a rollout would pause there", d.name, h.Command))
		}
	}
	return p, err
}

func (b *batch) pendingContract(ctx context.Context, c contractDraft) (pending, error) {
	last, err := b.store.Contract(ctx, c.Fabric, 0)
	if err != nil && fail.KindOf(err) != fail.NotFound {
		return pending{}, err
	}
	if b.version != 0 && b.version != last.Version {
		return pending{}, fail.Outdated.New("you edited version %d of the contract, and it is now at %d: read it again", b.version, last.Version)
	}
	p := pending{fabric: c.Fabric, Stored: Stored{Kind: document.Contract, Name: c.Fabric, Version: last.Version}}
	if p.Outcome = outcome(err == nil, last.Source == c.source); p.Outcome != Unchanged {
		p.Version++
	}
	p.write = func(tx *store.Tx) error { return tx.AddContract(ctx, c.Contract, c.source, last.Version) }
	return p, nil
}
