package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/audit/life"
	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/cpu"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/fleet"
	"github.com/lossless-fabric/lossless/internal/jobs"
	"github.com/lossless-fabric/lossless/internal/planner"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/store"
)

// These bound the work of an audit that finds everything wrong. Other findings are explained when asked for.
const explainedDevices, explainedPorts = 200, 1024

// judge is a fabric and the contract to hold it to.
type judge struct {
	store    *store.Store
	fabric   *fleet.Fabric
	contract *contract.Contract
	version  int64
	// migration is the one whose phase devices are held to, or nil.
	migration *planner.Course
}

// judge takes a version of the contract, or for 0 the newest, or that of the migration under way.
func (c *core) judge(ctx context.Context, fabricName string, version int64) (*judge, error) {
	f, err := c.fleet.Fabric(ctx, fabricName)
	if err != nil {
		return nil, err
	}
	standing, err := planner.StandingOf(ctx, c.store, fabricName)
	if err != nil {
		return nil, err
	}
	if m := standing.Unfinished; m != nil && m.State != store.Aborted && (version == 0 || version == m.Info.Contract) {
		return &judge{store: c.store, fabric: f, contract: m.Contract, version: m.Info.Contract, migration: m}, nil
	}
	k, err := c.store.Contract(ctx, fabricName, version)
	return &judge{store: c.store, fabric: f, contract: k.Document, version: k.Version}, err
}

// held gives a device the intent of a migration's phase. Otherwise the audit works it out.
func (j *judge) held(d audit.Device) audit.Device {
	if j.migration != nil && d.State != nil {
		d.Intent = j.migration.Intent(d.Node, d.State)
	}
	return d
}

func (j *judge) run(devices []audit.Device) *audit.Result {
	for i := range devices {
		devices[i] = j.held(devices[i])
	}
	return audit.Run(audit.Input{Contract: j.contract, Graph: j.fabric.Graph, Migrating: j.migration != nil, Devices: devices})
}

// work is the job that runs an audit.
func (s Audits) work(ctx context.Context, id string) error {
	ctx, cancel := s.jobs.UntilDrain(ctx)
	defer cancel()
	info, err := s.store.AuditInfo(ctx, id)
	if fleet.Ours(err) {
		return err
	}
	if info.State != store.Working {
		return nil // finished, or gone with its fabric
	}
	var found outcomeOfAudit
	info.Progress, err = s.measured(ctx, func(tx *store.Tx, p store.Progress) error {
		running := info
		running.Progress = p
		return tx.UpdateAudit(ctx, running, nil)
	}, func(m *meter) (err error) {
		found, err = s.audit(ctx, info, m)
		return err
	})
	if fleet.Ours(err) {
		return err
	}
	if info.State, info.Contract, info.EndedAt = store.Ready, found.contract, store.Now(); err != nil {
		info.State, info.Error = store.Broken, err.Error()
	}
	err = s.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.UpdateAudit(ctx, info, found.result); err != nil {
			return err
		}
		return found.record(ctx, tx, info)
	})
	if fleet.Ours(err) {
		return err
	}
	return nil
}

func (s Audits) audit(ctx context.Context, info store.AuditInfo, m *meter) (found outcomeOfAudit, err error) {
	j, err := s.judge(ctx, info.Fabric, 0)
	if err != nil {
		return found, err
	}
	nodes, err := j.fabric.Select(info.Request.Select)
	if err != nil {
		return found, fail.Invalid.Mark(err)
	}
	var devices []audit.Device
	if info.Request.Stored {
		devices, err = j.recall(ctx, nodes)
	} else {
		devices, err = j.survey(ctx, nodes, info.Request.Sample.Or(j.fabric.Rollout.Filled().Sample.Or(0)), m)
	}
	if err != nil {
		return found, err
	}
	result := j.run(devices)
	var changed []life.Record
	// Before the explanations, whose advice would read as "no plan can fix it".
	if !info.Request.Stored {
		if changed, err = j.follow(ctx, result, devices); err != nil {
			return found, err
		}
	}
	if err := j.explain(ctx, result.Findings); err != nil {
		return found, err
	}
	return outcomeOfAudit{result: result, contract: j.version, changed: changed}, nil
}

// audited keeps the nodes that an audit reads.
func audited(nodes []*fabric.Node) []*fabric.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *fabric.Node) bool { return !n.Read() || !n.Active() })
}

// recall gives the devices as their newest snapshots have them.
func (j *judge) recall(ctx context.Context, nodes []*fabric.Node) (devices []audit.Device, err error) {
	states, err := j.fabric.States(ctx)
	if err != nil {
		return nil, err
	}
	for _, n := range audited(nodes) {
		d := audit.Device{Node: n, State: states.Of(n)}
		if d.State == nil {
			d.Err = fmt.Errorf("there is no snapshot of %s", n.Name)
		}
		devices = append(devices, d)
	}
	return devices, nil
}

// survey reads the devices and, unless sample is zero, their counters again at least that much later.
func (j *judge) survey(ctx context.Context, nodes []*fabric.Node, sample time.Duration, m *meter) ([]audit.Device, error) {
	nodes = audited(nodes)
	devices, looked := make([]audit.Device, len(j.fabric.Nodes)), make([]time.Time, len(j.fabric.Nodes))
	passes := []func(context.Context, *audit.Device, *time.Time) error{j.firstLook}
	if sample > 0 {
		passes = append(passes, func(ctx context.Context, d *audit.Device, at *time.Time) error {
			return j.secondLook(ctx, d, *at, sample)
		})
	}
	m.total.Store(int64(len(passes) * len(nodes)))
	for _, pass := range passes {
		err := fleet.Each(ctx, nodes, j.fabric.Rollout.AtOnce(), func(ctx context.Context, n *fabric.Node) error {
			defer m.done.Add(1)
			devices[n.Index].Node = n
			return pass(ctx, &devices[n.Index], &looked[n.Index])
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(devices, func(d audit.Device) bool { return d.Node == nil }), nil
}

func (j *judge) firstLook(ctx context.Context, d *audit.Device, at *time.Time) error {
	r, seen, err := j.fabric.Survey(ctx, d.Node, "an audit")
	if fleet.Ours(err) {
		return err
	}
	if d.State, d.Err, d.Observation, *at = r.State, err, seen, time.Now(); seen != nil {
		d.Earlier = j.counters(d, *seen)
	}
	return nil
}

func (j *judge) secondLook(ctx context.Context, d *audit.Device, first time.Time, sample time.Duration) error {
	if d.Observation == nil {
		return nil
	}
	if err := jobs.Sleep(ctx, time.Until(first.Add(sample))); err != nil {
		return err
	}
	brief := true // a rate needs both readings
	for _, earlier := range d.Earlier {
		brief = brief && !earlier.Get(qos.Slot(qos.ZTRProbes)).Set && !earlier.Get(qos.Slot(qos.ZTRTimeouts)).Set
	}
	seen, err := j.fabric.Observe(ctx, d.Node, fleet.ToAudit, brief)
	if err == nil {
		d.Later, d.Seconds = j.counters(d, seen), time.Since(first).Seconds()
	}
	if fleet.Ours(err) {
		return err
	}
	return nil // without a second sample, the rules on rates are unknown
}

// counters reduces an observation's readings, and lets go of them.
func (j *judge) counters(d *audit.Device, seen qos.Observation) map[string]qos.Counters {
	intent, _ := j.contract.Intent(d.Node, d.State) // the audit reports why there is none
	counters := fleet.Counters(d.Node, seen, d.State, intent)
	seen.Compact()
	return counters
}

// explain fills in evidence and remedies from the newest snapshots, for the devices that rank first.
func (j *judge) explain(ctx context.Context, findings []audit.Finding) error {
	var nodes []*fabric.Node
	ports := 0
	for _, f := range findings {
		if n := j.fabric.Node(f.Device); f.Topic != "" && n != nil && len(nodes) < explainedDevices && ports < explainedPorts && !slices.Contains(nodes, n) {
			nodes, ports = append(nodes, n), ports+len(n.RoCE)
		}
	}
	return fleet.Each(ctx, nodes, cpu.Workers(), func(ctx context.Context, n *fabric.Node) error {
		newest, err := j.store.Snapshots(ctx, j.fabric.Name, n.Name, store.Cursor{Limit: 1})
		if err != nil || len(newest.Items) == 0 || newest.Items[0].Platform != n.Platform {
			return err
		}
		r, err := j.fabric.Recall(ctx, n, newest.Items[0])
		if err == nil {
			audit.Explain(j.contract, j.held(audit.Device{Node: n, State: r.State}), r.Config, findings)
		} else if !fleet.Ours(err) {
			err = nil // its findings say that it cannot be understood
		}
		return cmp.Or(err, ctx.Err())
	})
}
