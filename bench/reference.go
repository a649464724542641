package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strconv"
	"time"

	"github.com/lossless-fabric/lossless/internal/document"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
)

const (
	referenceAtOnce = 200
	// sample is the time between a live audit's two counter readings.
	sample = time.Second
)

// retuned is the lab's contract with another ECN threshold and DCQCN rate, so every compliant device has a finding and a change.
const retuned = `kind: contract
fabric: lab
mode: lossless
roce: {dscp: 26, priority: 3, bandwidth: 60}
cnp: {dscp: 48, priority: 6}
ecn: {min: 300KB, max: 3000KB, probability: 7}
mtu: {host: 4200, switch: 9000}
watchdog: true
nic: {persist: false` + newRate + "}\n"

const newRate = ", dcqcn: {rpg_ai_rate: 10}"

// reference is the reference fabric in a lab, and an install that has imported it.
type reference struct {
	lab *emulators
	install
	devices int
	// empty is the database's size before any audit, and zero until the first has run.
	empty footprint
}

// referenceFabric starts the fabric if it is not running.
func (b *bench) referenceFabric(ctx context.Context) (_ *reference, err error) {
	if b.reference != nil {
		return b.reference, nil
	}
	c, r := lab.Reference(), &reference{}
	share := func(total int) string { return strconv.Itoa(total * b.pods / c.Pods / max(b.thin, 1)) }
	supers := max(c.Supers*b.pods/c.Pods, c.Spines/c.Pods) / max(b.thin, 1)
	if b.pods == 1 {
		supers = 0 // they join pods
	}
	r.lab, err = b.startLab(ctx, "reference", "--state", b.state, "--pods", strconv.Itoa(b.pods), "--supers", strconv.Itoa(supers),
		"--spines", share(c.Spines), "--leaves", share(c.Leaves), "--hosts", share(c.Hosts), "--nics", strconv.Itoa(c.NICs))
	if err != nil {
		return nil, err
	}
	if err := b.importReference(ctx, r); err != nil {
		r.lab.stop()
		return nil, err
	}
	log.Println("the reference fabric is up")
	b.reference = r
	return r, nil
}

func (b *bench) importReference(ctx context.Context, r *reference) error {
	f, err := r.lab.fabric()
	if err != nil {
		return err
	}
	r.devices, f.Rollout.Concurrency = len(f.Devices), new(referenceAtOnce)
	inventory, err := json.Marshal(f)
	if err != nil {
		return err
	}
	if r.install, err = b.install(ctx); err != nil {
		return err
	}
	s, err := b.serve(ctx, r.install, "import")
	if err != nil {
		return err
	}
	defer s.stop()
	contract := r.lab.Contract
	if b.state == "compliant" {
		contract = retuned
	}
	return s.importDocuments(ctx, r.lab.Credentials, string(inventory), contract)
}

func (b *bench) dropReference() {
	if b.reference != nil {
		b.reference.lab.stop()
		b.reference = nil
	}
}

// auditLive audits the reference fabric with a new server.
func (b *bench) auditLive(ctx context.Context, r *reference) (res result, wall time.Duration, err error) {
	name := "repeat"
	if r.empty == (footprint{}) {
		name = "live"
		if r.empty, err = b.footprint(ctx, r.database); err != nil {
			return res, 0, err
		}
	}
	s, err := b.serve(ctx, r.install, name)
	if err != nil {
		return res, 0, err
	}
	defer s.stop()
	var a service.AuditView
	res, wall, err = b.measure(s, r.lab, func() (err error) {
		a, err = s.audit(ctx, store.AuditRequest{Sample: new(document.Duration(sample))}, r.devices)
		return err
	})
	if err != nil {
		return res, 0, err
	}
	res.measured = describeAudit(wall-sample, a)
	return res, wall - sample, distinctSnapshots(ctx, r.database, r.devices)
}

func describeAudit(wall time.Duration, a service.AuditView) string {
	return fmt.Sprintf("%s; %s NIC pairs, %s findings", seconds(wall), grouped(a.Pairs.Total), grouped(len(a.Findings)))
}

// auditedReference is the reference fabric with a snapshot of every device.
func (b *bench) auditedReference(ctx context.Context) (*reference, error) {
	r, err := b.referenceFabric(ctx)
	if err == nil && r.empty == (footprint{}) {
		_, _, err = b.auditLive(ctx, r)
	}
	return r, err
}

func (b *bench) liveAudit(ctx context.Context) error {
	r, err := b.referenceFabric(ctx)
	if err != nil {
		return err
	}
	res, wall, err := b.auditLive(ctx, r)
	if err != nil {
		return err
	}
	res.work, res.target = fmt.Sprintf("Live audit of %s devices, less the sample interval", grouped(r.devices)), "120 s, 1 GB"
	res.verdict = judge(bound{"time", wall.Seconds(), 120}, bound{"memory", float64(res.client.peak), gigabyte})
	res.print()
	return nil
}

// footprint is a database's size in bytes: as it lies on the disk, and without dead row versions.
type footprint struct{ disk, live int64 }

func (b *bench) footprint(ctx context.Context, database string) (f footprint, err error) {
	const query = "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables"
	if f.disk, err = queryOne[int64](ctx, database, query); err != nil {
		return f, err
	}
	if err := b.database.exec(ctx, database, "VACUUM FULL"); err != nil {
		return f, err
	}
	f.live, err = queryOne[int64](ctx, database, query)
	return f, err
}

func (b *bench) repeatAudit(ctx context.Context) error {
	r, err := b.auditedReference(ctx)
	if err != nil {
		return err
	}
	first, err := b.footprint(ctx, r.database)
	if err != nil {
		return err
	}
	res, _, err := b.auditLive(ctx, r)
	if err != nil {
		return err
	}
	second, err := b.footprint(ctx, r.database)
	if err != nil {
		return err
	}
	once, again := first.live-r.empty.live, max(second.live-first.live, 0)
	share := 100 * float64(again) / float64(once)
	res.work, res.target, res.verdict = "Database growth from a repeat audit", "under 1% of the first", judge(bound{"growth", share, 1})
	res.measured = fmt.Sprintf("%.2f%%: %s after %s; before a vacuum, %s", share, size(again), size(once), size(second.disk-first.live))
	res.print()
	return nil
}

// auditStored and planStored work from an install's snapshots, with a new server.
func (b *bench) auditStored(ctx context.Context, in install, devices int) (res result, wall time.Duration, err error) {
	s, err := b.serve(ctx, in, "audit")
	if err != nil {
		return res, 0, err
	}
	defer s.stop()
	var a service.AuditView
	res, wall, err = b.measure(s, nil, func() (err error) {
		a, err = s.audit(ctx, store.AuditRequest{Stored: true}, devices)
		return err
	})
	if err == nil {
		res.work, res.measured = fmt.Sprintf("All rules and the path proof on %s stored snapshots", grouped(devices)), describeAudit(wall, a)
	}
	return res, wall, err
}

func (b *bench) planStored(ctx context.Context, in install, devices int) (res result, wall time.Duration, err error) {
	s, err := b.serve(ctx, in, "plan")
	if err != nil {
		return res, 0, err
	}
	defer s.stop()
	var p service.PlanView
	res, wall, err = b.measure(s, nil, func() (err error) {
		p, err = s.plan(ctx, store.PlanRequest{Stored: true})
		return err
	})
	if err == nil {
		res.work = fmt.Sprintf("A plan from %s stored snapshots", grouped(devices))
		res.measured = fmt.Sprintf("%s; devices to change %s, phases %d, waves %d", seconds(wall), grouped(p.Changed), max(len(p.Phases), 1), len(p.Waves))
	}
	return res, wall, err
}

func (b *bench) storedAudit(ctx context.Context) error {
	r, err := b.auditedReference(ctx)
	if err != nil {
		return err
	}
	res, wall, err := b.auditStored(ctx, r.install, r.devices)
	if err != nil {
		return err
	}
	res.target, res.verdict = "5 s, 1 GB", judge(bound{"time", wall.Seconds(), 5}, bound{"memory", float64(res.client.peak), gigabyte})
	res.print()
	return nil
}

func (b *bench) storedPlan(ctx context.Context) error {
	r, err := b.auditedReference(ctx)
	if err != nil {
		return err
	}
	res, wall, err := b.planStored(ctx, r.install, r.devices)
	if err != nil {
		return err
	}
	res.target, res.verdict = "15 s", judge(bound{"time", wall.Seconds(), 15})
	res.print()
	return nil
}
