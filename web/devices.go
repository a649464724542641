package web

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/lossless-fabric/lossless/internal/auth"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
)

func (q *request) device() string { return q.PathValue("device") }

func devicesSection(title, fabric string) page {
	return page{Title: title, Fabric: fabric, Section: "Devices"}
}

func deviceTabs(ctx context.Context, fabric string) []link {
	all := []link{{"Devices", in(fabric, "devices")}, {"Document", in(fabric, "document")}}
	if may(ctx, auth.Admin, fabric) {
		all = append(all, link{"Trust", in(fabric, "trust")})
	}
	if may(ctx, auth.Operator, fabric) {
		all = append(all, link{"Access", in(fabric, "doctor")}, link{"Discover", in(fabric, "discover")})
	}
	return all
}

type devicesView struct {
	Graph     *fabric.Graph
	Version   int64
	Standings standings
	Matching  []*fabric.Node
}

func showDevices(q *request) error {
	g, info, err := q.svc.Fabrics.Get(q.Context(), q.fabric())
	last, auditErr := q.lastAudit(q.fabric())
	if err := cmp.Or(err, auditErr); err != nil {
		return err
	}
	v := devicesView{Graph: g, Version: info.Version, Standings: standingsOf(g, last)}
	search, platform, state := q.query("q"), q.query("platform"), q.query("state")
	for _, n := range g.Nodes {
		if (platform == "" || platform == n.Platform) && (state == "" || state == v.Standings.of(n).String()) &&
			(search == "" || mentions(search, n.Name, n.Role, n.Address, n.Labels.String())) {
			v.Matching = append(v.Matching, n)
		}
	}
	return q.show(devicesSection("Devices", g.Name), devicesPage(v))
}

type deviceView struct {
	service.DeviceDetail
	Fabric    string
	Audit     string
	Findings  []service.Finding
	Snapshots store.Page[store.Snapshot]
	Freezes   []store.Freeze
}

func showDevice(q *request) (err error) {
	v := deviceView{Fabric: q.fabric()}
	if v.DeviceDetail, err = q.svc.Devices.Get(q.Context(), v.Fabric, q.device()); err != nil {
		return err
	}
	last, auditErr := q.lastAudit(v.Fabric)
	snapshots, snapshotsErr := q.svc.Snapshots.List(q.Context(), v.Fabric, q.device(), q.cursor())
	freezes, freezesErr := q.svc.Freezes.List(q.Context(), v.Fabric)
	if err := cmp.Or(auditErr, snapshotsErr, freezesErr); err != nil {
		return err
	}
	v.Audit, v.Snapshots, v.Freezes = last.ID, snapshots, freezes
	v.Findings = slices.DeleteFunc(last.Findings, func(f service.Finding) bool { return f.Device != v.Device.Name })
	return q.show(devicesSection(v.Device.Name, v.Fabric), devicePage(v))
}

func addDevice(q *request) error {
	d := fabric.Device{Name: q.fields().text("name")}
	_, err := q.svc.Devices.Get(q.Context(), q.fabric(), d.Name)
	if err == nil {
		return fail.Conflict.New("there is already a device named %s", d.Name)
	}
	if err := optional(err); err != nil {
		return err
	}
	return q.saveDevice(d)
}

func editDevice(q *request) error {
	stored, err := q.svc.Devices.Get(q.Context(), q.fabric(), q.device())
	if err != nil {
		return err
	}
	return q.saveDevice(*stored.Device)
}

// saveDevice lays the form over a device, which keeps what the form does not show, such as its pins.
func (q *request) saveDevice(d fabric.Device) error {
	f := q.fields()
	d.Platform, d.Role, d.Address, d.Credential, d.Pair = f.text("platform"), f.text("role"), f.text("address"), f.text("credential"), f.text("pair")
	d.Ports, d.Managed, d.State, d.Labels = f.lines("ports"), fabric.Managed(f.text("managed")), fabric.State(f.text("state")), f.pairs("labels")
	version := int64(f.number("version"))
	text, err := json.Marshal(d)
	if err := cmp.Or(f.Err(), err); err != nil {
		return err
	}
	if _, err := q.svc.Devices.Put(q.Context(), q.fabric(), d.Name, text, version); err != nil {
		return err
	}
	return q.done(in(q.fabric(), "devices", d.Name), "Saved "+d.Name+".")
}

func deleteDevice(q *request) error {
	if err := q.svc.Devices.Delete(q.Context(), q.fabric(), q.device()); err != nil {
		return err
	}
	return q.done(in(q.fabric(), "devices"), "Removed "+q.device()+" and its links.")
}

func readDevice(q *request) error {
	if _, err := q.svc.Devices.Read(q.Context(), q.fabric(), q.device()); err != nil {
		return err
	}
	return q.done(q.back(), "Read "+q.device()+".")
}

func platformNames(ctx context.Context) (all []string) {
	for _, spec := range current(ctx).svc.Specs() {
		all = append(all, spec.Name)
	}
	return all
}

// ends gives a link's end on a device, and then the far one.
func ends(l *fabric.Link, device string) (near, far fabric.End) {
	if l.A.Device == device {
		return l.A, l.B
	}
	return l.B, l.A
}

func showSnapshot(q *request) error {
	s, err := q.svc.Snapshots.Get(q.Context(), q.id())
	if err != nil {
		return err
	}
	return q.show(devicesSection("Snapshot of "+s.Device, s.Fabric), snapshotPage(s))
}

func compareSnapshots(q *request) error {
	d, err := q.svc.Snapshots.Diff(q.Context(), q.query("from"), q.query("to"))
	p, problem := devicesSection("Compare snapshots", q.fabric()), ""
	if err != nil {
		p.Status, problem = fail.KindOf(err).Status(), q.explain(err)
	}
	return q.show(p, comparisonPage(q.fabric(), d, problem))
}
