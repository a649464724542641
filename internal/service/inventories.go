package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/lossless-fabric/lossless/internal/auth"
	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/document"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/importer"
	"github.com/lossless-fabric/lossless/internal/secret"
)

// NetBox is a server to read an inventory from.
type NetBox struct {
	URL   string `json:"url" doc:"A query such as ?site=pod1 selects devices"`
	Token string `json:"token,omitempty" writeOnly:"true" doc:"Used for this request, and not stored"`
}

// withNetBox adds NetBox's inventory to the files. It takes an admin, since the server calls whatever it is told to.
func (request *ImportRequest) withNetBox(ctx context.Context) error {
	if request.NetBox == nil {
		return nil
	}
	if err := auth.Require(ctx, auth.Admin, auth.Everywhere); err != nil {
		return err
	}
	f, err := importer.FetchNetBox(ctx, request.NetBox.URL, request.NetBox.Token)
	request.Files = append(slices.Clip(request.Files), File{Name: f.Name, Data: f.Data})
	return fail.Upstream.Mark(err)
}

// read sorts the files into our documents, in the order in which they need each other, and other tools' inventories.
func (request *ImportRequest) read() (docs []document.Document, sources []*importer.Source, problems document.Problems, err error) {
	if len(request.Files) == 0 {
		return nil, nil, nil, fail.Invalid.New("give at least one file")
	}
	for _, f := range request.Files {
		var found []document.Document
		source, err := importer.Read(importer.File{Name: f.Name, Data: f.Content()})
		if errors.Is(err, importer.ErrDocument) {
			found, err = document.Split(f.Name, f.Content())
		} else if err == nil {
			sources = append(sources, source)
		}
		if err := gather(&problems, err); err != nil {
			return nil, nil, nil, err
		}
		docs = append(docs, found...)
	}
	order := []document.Kind{document.Credential, document.Fabric, document.Contract}
	slices.SortStableFunc(docs, func(a, b document.Document) int {
		return cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind))
	})
	return docs, sources, problems, nil
}

// unnamed is the fabric of a dry run that names none.
const unnamed = "imported"

// fabricOf names the fabric that the inventories go into. beside lists those of the request's own documents.
func (request *ImportRequest) fabricOf(sources []*importer.Source, beside []string) (string, error) {
	name := request.Fabric
	if len(beside) == 1 {
		name = cmp.Or(name, beside[0])
	}
	if name = cmp.Or(name, importer.Title(sources)); name == "" && !request.DryRun {
		return "", fail.Invalid.New("name the fabric that the inventory goes into (on the command line, with --fabric)")
	}
	if request.Prune && slices.Contains(beside, name) {
		return "", fail.Invalid.New("a fabric document and an inventory cannot prune together, as each would remove the other's devices: import them one at a time")
	}
	return cmp.Or(name, unnamed), nil
}

func (request *ImportRequest) build(sources []*importer.Source, specs device.Specs, name string, base *fabric.Fabric) (*importer.Result, error) {
	return importer.Build(sources, importer.Options{
		Specs: specs, Name: name, Stored: base, Platforms: request.Platforms, Credential: request.Credential, Prune: request.Prune,
	})
}

// unmatched warns of each key of the platform map that the inventories had no use for.
func (request *ImportRequest) unmatched(r importer.Report) (warnings []string) {
	for _, key := range slices.Sorted(maps.Keys(request.Platforms)) {
		if !slices.Contains(r.Mapped, key) {
			warnings = append(warnings, fmt.Sprintf("the map's key %q matches no platform or role in an inventory, so it changed nothing", key))
		}
	}
	return warnings
}

// addInventories lays other tools' inventories over a fabric, as the batch has it so far.
func (b *batch) addInventories(ctx context.Context, request *ImportRequest, sources []*importer.Source) (importer.Report, error) {
	var beside []string
	for _, d := range b.fabrics {
		beside = append(beside, d.name)
	}
	name, err := request.fabricOf(sources, beside)
	if err != nil {
		return importer.Report{}, err
	}
	d, err := b.draft(ctx, name)
	if err != nil {
		return importer.Report{}, err
	}
	base := d.stored
	if d.incoming != nil {
		base, _ = fabric.Merge(d.stored, d.incoming, false)
	}
	built, err := request.build(sources, b.config.Specs, name, base)
	if b.broken = err != nil; b.broken {
		return importer.Report{}, err
	}
	d.incoming, d.whole = built.Fabric, true
	return built.Report, nil
}

// Preview is a dry run without a server: what the files would make if nothing were stored yet.
func Preview(specs device.Specs, request ImportRequest) (ImportResult, error) {
	request.DryRun = true
	docs, sources, problems, err := request.read()
	result := ImportResult{Stored: []Stored{}, DryRun: true, Report: importer.NoReport()}
	fabrics, names := map[string]*fabric.Fabric{}, []string{}
	keep := func(f *fabric.Fabric) {
		if fabrics[f.Name] == nil {
			names = append(names, f.Name)
		}
		fabrics[f.Name], _ = fabric.Merge(fabrics[f.Name], f, false)
	}
	for _, doc := range docs {
		stored, bad := Stored{Kind: doc.Kind, Outcome: Created}, error(nil)
		switch doc.Kind {
		case document.Fabric:
			f := &fabric.Fabric{}
			if bad = doc.Decode(f); bad == nil {
				f.Name = cmp.Or(f.Name, request.Fabric)
				bad = doc.Locate(f.Normalise(specs, fabrics[f.Name]))
				keep(f)
			}
		case document.Contract:
			var c *contract.Contract
			if c, bad = contract.Read(doc, specs); bad == nil {
				stored.Name = cmp.Or(c.Fabric, request.Fabric)
			}
		case document.Credential:
			var c *secret.Credential
			if c, bad = secret.Read(doc, ""); bad == nil {
				stored.Name = c.Name
			}
		}
		if err = cmp.Or(err, gather(&problems, bad)); doc.Kind != document.Fabric {
			result.Stored = append(result.Stored, stored)
		}
	}
	if err = cmp.Or(err, problems.Err()); err != nil {
		return result, err
	}
	if sources != nil {
		name, err := request.fabricOf(sources, names)
		if err != nil {
			return result, err
		}
		built, err := request.build(sources, specs, name, fabrics[name])
		if err != nil {
			return result, err
		}
		keep(built.Fabric)
		result.Report = built.Report
	}
	result.Warnings = request.unmatched(result.Report)
	for _, name := range names {
		f, changes := fabric.Merge(nil, fabrics[name], false)
		result.Stored = append(result.Stored, Stored{Kind: document.Fabric, Name: name, Outcome: Created, Changes: &changes})
		if len(names) == 1 {
			result.Fabric = f
		}
	}
	return result, nil
}

// Exported is a fabric's documents as YAML. Credentials are never exported.
type Exported struct {
	Fabric   string `json:"fabric"`
	Contract string `json:"contract,omitempty" doc:"The newest version, as it was written"`
}

// Export gives back the documents that Import takes.
func (s Documents) Export(ctx context.Context, fabricName string) (e Exported, err error) {
	f, err := s.fabric(ctx, auth.Viewer, fabricName)
	if err != nil {
		return e, err
	}
	newest, err := s.store.Contract(ctx, fabricName, 0)
	if err != nil && fail.KindOf(err) != fail.NotFound {
		return e, err
	}
	e.Contract = newest.Source
	e.Fabric, err = document.YAML(f.Fabric)
	return e, err
}
