package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/document"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/render"
)

// rendering is the flags of the render command.
type rendering struct{ contract, platform, ports, from, fabric, device, dir, file string }

func (a *app) renderCommand() *cobra.Command {
	var o rendering
	cmd := command("render", "Print the native configuration that meets a contract", func(context.Context, []string) error {
		request, err := a.renderRequest(o)
		if err != nil {
			return err
		}
		result, err := render.Run(request)
		if err != nil {
			return err
		}
		if result.Files, err = chooseFile(result.Files, o.file); err != nil {
			return err
		}
		if o.dir != "" {
			return a.writeRendered(o.dir, result)
		}
		return show(a, result, func() { a.printRendered(result) })
	})
	f := cmd.Flags()
	f.StringVar(&o.contract, "contract", "", "the contract's file")
	a.platformFlag(cmd, &o.platform)
	f.StringVar(&o.ports, "ports", "", "the RoCE ports, such as Ethernet1/1-32 (default: those of --from, else example ports)")
	f.StringVar(&o.from, "from", "", "a saved configuration: print only what it lacks")
	f.StringVar(&o.fabric, "fabric", "", "a fabric's file, for the platform, ports, labels and mlag block of --device")
	f.StringVar(&o.device, "device", "", "the device in --fabric")
	f.StringVar(&o.file, "file", "", "print only this one of the platform's files")
	f.StringVar(&o.dir, "dir", "", "write the files into this folder")
	cmd.MarkFlagsOneRequired("contract")
	cmd.MarkFlagsRequiredTogether("fabric", "device")
	return cmd
}

func (a *app) readContract(path string) (*contract.Contract, error) {
	data, err := a.readFile(path)
	if err != nil {
		return nil, err
	}
	return contract.ReadFile(path, data, a.specs)
}

// readFabric reads the one fabric among a file's documents.
func (a *app) readFabric(path string) (*fabric.Graph, error) {
	data, err := a.readFile(path)
	if err != nil {
		return nil, err
	}
	docs, err := document.Split(path, data)
	if docs = slices.DeleteFunc(docs, func(d document.Document) bool { return d.Kind != document.Fabric }); err != nil || len(docs) != 1 {
		return nil, cmp.Or(err, fmt.Errorf("%s: expected one document of kind: fabric, found %d", path, len(docs)))
	}
	f, err := fabric.Read(docs[0], a.specs, nil)
	if err != nil {
		return nil, err
	}
	return fabric.NewGraph(f, a.specs), nil
}

func (a *app) renderRequest(o rendering) (r render.Request, err error) {
	if r.Contract, err = a.readContract(o.contract); err != nil {
		return r, err
	}
	if o.fabric != "" {
		g, err := a.readFabric(o.fabric)
		if err != nil {
			return r, err
		}
		if r.Node = g.Node(o.device); r.Node == nil {
			return r, fmt.Errorf("%s has no device %q", o.fabric, o.device)
		}
		o.platform = cmp.Or(o.platform, r.Node.Platform)
	}
	if o.from != "" {
		d, err := a.loadOne(o.platform, o.from)
		if err != nil {
			return r, err
		}
		o.platform, r.From = d.Spec.Name, &d.Config
	}
	if o.platform == "" {
		return r, errors.New("name the platform with --platform")
	}
	if r.Spec, err = a.specs.Get(o.platform); err == nil && o.ports != "" {
		r.Ports, err = fabric.ExpandPorts(o.ports, r.Spec)
	}
	return r, err
}

func chooseFile(files []render.File, name string) ([]render.File, error) {
	var names []string
	for _, f := range files {
		if names = append(names, f.Name); name != "" && (f.Name == name || filepath.Base(f.Name) == name) {
			return []render.File{f}, nil
		}
	}
	if name != "" {
		return nil, fmt.Errorf("the platform renders no file %s", document.Suggest(name, names))
	}
	return files, nil
}

// printRendered keeps standard output fit to paste: what is said about it goes to standard error.
func (a *app) printRendered(r render.Result) {
	a.out.print("%s", r.Text())
	for _, f := range r.Files {
		if len(r.Files) > 1 {
			a.out.line("%s", a.out.paint(bold, "# ==> "+f.Name+" <=="))
		}
		a.out.block(plain, "", strings.ReplaceAll(f.Text, "\r\n", "\n"))
	}
	if len(r.Steps)+len(r.Files) == 0 {
		a.log.line("No changes: the configuration meets the contract.")
	}
	if r.Disruption.Exceeds(device.None) {
		a.log.line("    disruption: %s", a.log.disruption(r.Disruption))
	}
	a.log.notes(r.Defaults, r.Warnings, r.Irreversible)
}

func (a *app) writeRendered(dir string, r render.Result) error {
	if r.Files == nil {
		r.Files = []render.File{{Name: r.Platform + ".txt", Text: r.Text()}}
	}
	var paths []string
	for _, f := range r.Files {
		path := filepath.Join(dir, filepath.FromSlash(f.Name))
		mode := os.FileMode(0o644)
		if strings.HasPrefix(f.Text, "#!") {
			mode = 0o755
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(f.Text), mode)); err != nil {
			return err
		}
		paths = append(paths, path)
	}
	return show(a, paths, func() { a.out.block(plain, "wrote ", strings.Join(paths, "\n")) })
}
