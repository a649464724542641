package audit_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/drivers"
	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/document"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/lab"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/plan"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// rig is a lab as the drivers read it.
type rig struct {
	*lab.Lab
	t  *testing.T
	in audit.Input
}

func start(t *testing.T, c lab.Config) *rig {
	t.Helper()
	c.Idle, c.Unwatched = true, true
	l := testenv.Must(lab.Start(c))
	t.Cleanup(l.Close)
	docs, specs := l.Documents(), drivers.All()
	f := testenv.Must(fabric.Read(testenv.Must(document.Split("fabric", []byte(docs.Fabric)))[0], specs, nil))
	r := &rig{Lab: l, t: t, in: audit.Input{Graph: fabric.NewGraph(f, specs), Contract: testenv.Must(contract.ReadFile("contract", []byte(docs.Contract), specs))}}
	r.in.Devices = make([]audit.Device, len(f.Devices))
	for _, n := range r.in.Graph.Nodes {
		r.read(n.Name)
	}
	return r
}

func (r *rig) dial(n *fabric.Node) device.Conn {
	a := r.in.Graph.Access(n)
	_, password, _ := strings.Cut(r.Documents().Credentials, "password: ")
	target := device.Target{
		Name: n.Name, Timeouts: r.in.Graph.Defaults.Timeouts.Over(n.Spec.Timeouts), Trust: device.Trust{Pins: a.Pins, Plaintext: a.Plaintext},
		Credential: device.Credential{Username: sim.Username, Password: device.Secret(testenv.Must(strconv.Unquote(strings.TrimSpace(password))))},
	}
	target.Address, target.SSHAddress = n.Endpoints(*n.Spec)
	return testenv.Must(n.Spec.Dial(r.t.Context(), target))
}

func (r *rig) read(name string) conf.Config {
	n := r.in.Graph.Node(name)
	conn := r.dial(n)
	defer conn.Close()
	c := testenv.Must(conn.Read(r.t.Context()))
	r.in.Devices[n.Index] = audit.Device{Node: n, State: new(testenv.Must(n.Spec.Parse(c))), Observation: new(testenv.Must(conn.Observe(r.t.Context())))}
	return c
}

func (r *rig) rollOut() {
	for _, n := range r.in.Graph.Nodes {
		c := r.read(n.Name)
		state := r.in.Devices[n.Index].State
		edit := testenv.Must(plan.ToIntent(*n.Spec, c, state, testenv.Must(r.in.Contract.Intent(n, state)), plan.Options{Outage: true}))
		conn, tx := r.dial(n), device.Tx{ID: "lossless-audit-1", Guard: func() error { return nil }}
		if err := errors.Join(conn.Apply(r.t.Context(), tx, device.Change{Steps: edit.Steps}), conn.Commit(r.t.Context(), tx), conn.Close()); err != nil {
			r.t.Fatal(n.Name, err)
		}
	}
	for _, n := range r.in.Graph.Nodes {
		r.read(n.Name)
	}
}

// edit changes a device behind the product's back. A platform may lack the edit, or refuse it on that port.
func (r *rig) edit(name, port string, e sim.Edit) error {
	err := r.Inject(lab.Fault{Device: name, Port: port, Kind: lab.Kind(e), Save: true})
	if errors.Is(err, sim.ErrNoSuchEdit) {
		return err
	}
	if err := r.Inject(lab.Fault{Device: lab.All, Kind: lab.RestartJobs}); err != nil {
		r.t.Fatal(err)
	}
	r.read(name)
	return err
}

// agree audits, and compares every pair with the lab's own verdict.
func (r *rig) agree(context string) *audit.Result {
	r.t.Helper()
	result, verdict := audit.Run(r.in), testenv.Must(r.Verdict(lab.Query{}))
	want := audit.Pairs{NICs: result.Pairs.NICs, Total: int64(verdict.Pairs), Unprotected: int64(verdict.Unprotected), Protected: int64(verdict.Pairs - verdict.Unprotected)}
	if *result.Pairs != want {
		r.t.Errorf("%s: the audit counts %+v, the lab %+v, as in %+v\n%s", context, *result.Pairs, want, verdict.Exposed[:min(1, len(verdict.Exposed))], show(result))
		return result
	}
	for _, pair := range verdict.Exposed {
		if v := testenv.Must(result.Pair(endOf(pair.A), endOf(pair.B))); v != "unprotected" {
			r.t.Errorf("%s: %s to %s is %s, but %s", context, pair.A, pair.B, v, pair.Reason)
		}
	}
	return result
}

// platforms lists those that have both an emulator and a driver.
func platforms(bonded bool, pick func(variants []string) string) (names []string) {
	for _, p := range lab.Platforms() {
		// Windows hosts have no bonds.
		if _, err := drivers.All().Get(p.Name); err == nil && (!bonded || p.Name != "winof") {
			names = append(names, p.Name+":"+pick(slices.DeleteFunc(slices.Clone(p.Variants), func(v string) bool { return slices.Contains(p.WithoutRoCE, v) })))
		}
	}
	return names
}

func mixed(state sim.State, bonded bool) lab.Config {
	names := platforms(bonded, func(variants []string) string { return variants[0] })
	return lab.Config{State: state, Platforms: names, Spines: 2, Leaves: 4, Hosts: 4, Spare: 1}
}

func TestACorrectLabHasNothingAboveInfo(t *testing.T) {
	paired := mixed(sim.Compliant, true)
	paired.MLAG, paired.Leaves = true, 6
	for name, c := range map[string]lab.Config{"compliant": mixed(sim.Compliant, false), "mlag": paired, "rolled out": mixed(sim.Factory, false)} {
		t.Run(name, func(t *testing.T) {
			r := start(t, c)
			if c.State == sim.Factory {
				if before := r.agree("factory"); before.Pairs.Protected != 0 || before.Summary.Compliant != 0 {
					t.Errorf("a factory lab passes: %+v %+v", before.Pairs, before.Summary)
				}
				r.rollOut()
			}
			if result := r.agree(name); result.Failed() || result.Pairs.Protected == 0 {
				t.Error(show(result))
			}
		})
	}
}

func TestAJobAtTrafficClassZeroOnAFabricBuiltFor96(t *testing.T) {
	t.Parallel()
	w := small()
	w.amend("[26, 24]", "24")
	for _, host := range []string{"h1", "h2", "h3", "h4"} {
		w.marks(host, 96)
	}
	w.state("h3").Host.Job = &qos.Job{RDMA: qos.Some(true), Env: map[qos.EnvName]string{qos.NCCLTrafficClass: "0"}}
	r := w.run()
	if len(r.Findings) != 1 || r.Findings[0].Device != "h3" || r.Findings[0].Exposed != 3 || !says(r, qos.RuleHostMarking, "(DSCP 24), found ToS 0") {
		t.Error(show(r))
	}
}

func TestBondMembersAreSeenToForward(t *testing.T) {
	t.Parallel()
	for _, platform := range []string{"nxos", "cumulus", "sonic"} {
		r := start(t, lab.Config{State: sim.Compliant, Platforms: []string{platform}, Spines: 1, Leaves: 2, Hosts: 2, MLAG: true})
		leaf := r.in.Devices[r.in.Graph.Node("leaf1").Index]
		member := leaf.State.Ports[slices.IndexFunc(leaf.State.Ports, func(p qos.Port) bool { return p.Bond != "" })]
		if got := leaf.Observation.Ports[member.Name].Bundled; !got.Is(true) {
			t.Errorf("%s %s: bundled is %s", platform, member.Name, got)
		}
	}
}

func TestEachMistakeOfABrownfieldLabIsFound(t *testing.T) {
	r := start(t, mixed(sim.Brownfield, false))
	result := r.agree("brownfield")
	for _, m := range r.Mistakes() {
		if !slices.ContainsFunc(result.Findings, func(f audit.Finding) bool { return f.Device == m.Device && f.Severity != audit.Info }) {
			t.Errorf("%+v is not found in\n%s", m, show(result))
		}
	}
}

func TestWellKnownFaultsAreExplained(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		platform, device string
		edit             sim.Edit
		rule             qos.Rule
		says             string
		// remedy is empty where the contract does not manage the setting.
		evidence, remedy string
	}{
		{"nxos", "spine1", sim.EditDataToDefault, qos.RuleDataDSCPMap, "DSCP 26: expected priority 3", "class-map type qos match-any ROCEv2", "match dscp 26"},
		{"nxos", "host1", sim.EditToSZero, qos.RuleHostMarking, "found ToS 0", "NCCL_IB_TC=0", "NCCL_IB_TC=106"},
		{"cumulus", "leaf1", sim.EditLossyMode, qos.RuleRoCEMode, "expected lossless, found lossy", "mode lossy", "mode lossless"},
		{"nxos", "host1", sim.EditGIDv1, qos.RuleRoCEv2, "found RoCEv1", "NCCL_IB_GID_INDEX", ""},
		{"sonic", "leaf1", sim.EditAlpha, qos.RuleBufferProfile, "as on leaf2", "dynamic_th", ""},
	} {
		t.Run(string(c.edit), func(t *testing.T) {
			r := start(t, lab.Config{State: sim.Compliant, Platforms: []string{c.platform}, Spines: 1, Leaves: 2, Hosts: 2})
			if err := r.edit(c.device, "", c.edit); err != nil {
				t.Fatal(err)
			}
			result := r.agree(c.device)
			if !result.Failed() || result.Findings[0].Device != c.device || !says(result, c.rule, c.says) || result.Findings[0].Rule != c.rule {
				t.Fatal(show(result))
			}
			audit.Explain(r.in.Contract, audit.Device{Node: r.in.Graph.Node(c.device)}, r.read(c.device), result.Findings)
			if f := result.Findings[0]; !strings.Contains(f.Evidence, c.evidence) || !strings.Contains(f.Remedy, c.remedy) || c.remedy == "" && f.Remedy != "" {
				t.Errorf("evidence:\n%s\nremedy:\n%s", f.Evidence, f.Remedy)
			}
		})
	}
}

// randomLab is a compliant lab of one of four shapes, on a random choice of platforms and releases.
func randomLab(seed uint64, random *rand.Rand) lab.Config {
	c := []lab.Config{
		{Spines: 2, Leaves: 3, Hosts: 4}, {Spines: 1, Leaves: 2, Hosts: 3, NICs: 2},
		{Spines: 1, Leaves: 4, Hosts: 3, MLAG: true}, {Pods: 2, Spines: 2, Leaves: 4, Hosts: 4},
	}[seed%4]
	c.State, c.Platforms = sim.Compliant, platforms(c.MLAG, func(variants []string) string {
		// Kernel lockdown hides DCQCN from the driver, so such a host's pairs are unknown by design.
		variants = slices.DeleteFunc(slices.Clone(variants), func(v string) bool { return v == "lockdown" })
		return variants[random.IntN(len(variants))]
	})
	random.Shuffle(len(c.Platforms), func(i, j int) { c.Platforms[i], c.Platforms[j] = c.Platforms[j], c.Platforms[i] })
	return c
}

// randomEdit makes an edit that is meant to harm half of the time. It returns the device and a description.
func (r *rig) randomEdit(random *rand.Rand) (name, text string) {
	split := slices.Index(sim.Edits, sim.EditDataToDefault)
	kinds := either(random.IntN(2) == 0, sim.Edits[split:], sim.Edits[:split])
	for {
		d, e := r.Devices()[random.IntN(len(r.Devices()))], kinds[random.IntN(len(kinds))]
		if port := d.Ports[random.IntN(len(d.Ports))]; r.edit(d.Name, port, e) == nil {
			return d.Name, fmt.Sprintf(", %s on %s:%s (%s)", e, d.Name, port, d.Platform)
		}
	}
}

// Each lab is edited until the lab says that harm was done, and then once more on top of that.
// LOSSLESS_LONG=1 makes 1,000 edits, not counting those last ones.
func TestRandomEditsAgreeWithTheLab(t *testing.T) {
	t.Parallel()
	long := os.Getenv("LOSSLESS_LONG") != ""
	var ran, harmful, harmless uint64
	for seed := uint64(0); seed < 2 || long && seed < 1000 && harmful+harmless < 1000; seed++ {
		t.Run(fmt.Sprint("lab", seed), func(t *testing.T) {
			ran++
			random := rand.New(rand.NewPCG(seed, 5))
			c := randomLab(seed, random)
			r, history := start(t, c), fmt.Sprint(c.Platforms)
			if result := r.agree(history); result.Failed() {
				t.Errorf("%s is not compliant:\n%s", history, show(result))
			}
			for !t.Failed() {
				name, text := r.randomEdit(random)
				history += text
				result := r.agree(history)
				if result.Pairs.Unprotected == 0 {
					harmless++
					continue
				}
				harmful++
				if first := result.Findings[0]; first.Device != name || first.Severity != audit.Error || first.Exposed == 0 {
					t.Errorf("%s: the first finding does not blame the device\n%s", history, show(result))
				}
				audit.Explain(r.in.Contract, audit.Device{Node: r.in.Graph.Node(name)}, r.read(name), result.Findings[:1])
				// The contract does not manage the GID index, so no plan unpins it.
				if first := result.Findings[0]; first.Remedy == "" && first.Rule != qos.RuleRoCEv2 {
					t.Errorf("%s: no remedy for %+v", history, first)
				}
				_, text = r.randomEdit(random)
				r.agree(history + text)
				break
			}
		})
	}
	edits := harmful + harmless
	t.Logf("%d labs, %d edits: %d harmful, %d harmless", ran, edits, harmful, harmless)
	if long && ran > 100 && (edits < 1000 || min(harmful, harmless)*10 < edits*3) {
		t.Error("want 1,000 edits, with 30% of each kind")
	}
}

func TestAHostsRemediesLeaveTheBootJobToARollout(t *testing.T) {
	t.Parallel()
	r := start(t, lab.Config{State: sim.Factory, Platforms: []string{"nxos"}, Spines: 1, Leaves: 1, Hosts: 2})
	findings := slices.DeleteFunc(r.agree("factory").Findings, func(f audit.Finding) bool { return f.Device != "host1" || f.Severity == audit.Info })
	audit.Explain(r.in.Contract, audit.Device{Node: r.in.Graph.Node("host1")}, r.read("host1"), findings)
	for _, f := range findings {
		if strings.Contains(f.Remedy, "lossless-roce") || (f.Remedy == "") != (f.Rule == qos.RuleConfigPersistent) || !strings.Contains(f.Advice, "boot") {
			t.Errorf("%s: remedy %q, advice %q", f.Rule, f.Remedy, f.Advice)
		}
	}
	if !slices.ContainsFunc(findings, func(f audit.Finding) bool { return f.Remedy == "cma_roce_tos -d mlx5_0 -t 106" }) {
		t.Errorf("no remedy is the marking alone: %+v", findings)
	}
}
