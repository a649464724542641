package check_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lossless-fabric/lossless/drivers"
	"github.com/lossless-fabric/lossless/internal/audit"
	"github.com/lossless-fabric/lossless/internal/check"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/document"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/report"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

var (
	specs = drivers.All()
	terms = testenv.Must(contract.ReadFile("contract", []byte("kind: contract\nmode: lossless\nroce: {dscp: 26, priority: 3}\ncnp: {dscp: 48, priority: 6}\n"), specs))
)

const leaf = `hostname leaf1
class-map type qos match-any data
  match dscp 26
class-map type qos match-any notices
  match dscp 48
policy-map type qos in
  class data
    set qos-group 3
  class notices
    set qos-group 7
policy-map type queuing out
  class type queuing c-out-8q-q7
    priority level 1
  class type queuing c-out-8q-q3
    bandwidth remaining percent 70
    random-detect minimum-threshold 200 kbytes maximum-threshold 2000 kbytes drop-probability 9 weight 0 ecn
  class type queuing c-out-8q-q-default
    bandwidth remaining percent 30
policy-map type network-qos nodrop
  class type network-qos c-8q-nq3
    pause pfc-cos 3
    mtu 9216
system qos
  service-policy type network-qos nodrop
  service-policy type queuing output out
interface Ethernet1/1
  mtu 9216
  priority-flow-control mode on
  service-policy type qos input in
interface Ethernet1/2
  mtu 9216
  priority-flow-control mode on
  service-policy type qos input in
interface Ethernet1/3
  description printer
`

const nic = `$ mlnx_qos -i eth2
DCBX mode: OS controlled
Priority trust state: dscp
dscp2prio mapping:
	prio:3 dscp:26,
	prio:6 dscp:48,
Cable len: 7
PFC configuration:
	priority    0   1   2   3   4   5   6   7
	enabled     0   0   0   1   0   0   0   0
tc: 0 ratelimit: unlimited, tsa: ets, bw: 40%
	 priority:  0
	 priority:  1
	 priority:  2
	 priority:  4
	 priority:  5
	 priority:  7
tc: 3 ratelimit: unlimited, tsa: ets, bw: 60%
	 priority:  3
tc: 6 ratelimit: unlimited, tsa: strict
	 priority:  6
`

var (
	nicWithoutPFC = strings.Replace(nic, "0   1   0", "0   0   0", 1)
	unnamedNIC    = strings.TrimPrefix(nic, "$ mlnx_qos -i eth2\n")
)

type files map[string]string

func (f files) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (f files) check(t *testing.T, g *fabric.Graph) report.Report {
	t.Helper()
	return check.Run(terms, g, testenv.Must(check.Source{Specs: specs, Graph: g}.Load(f.write(t))))
}

func graph(text string) *fabric.Graph {
	return fabric.NewGraph(testenv.Must(fabric.Read(testenv.Must(document.Split("fabric", []byte("kind: fabric\nname: pod1\n"+text)))[0], specs, nil)), specs)
}

func faults(r report.Report) (all []string) {
	for _, f := range r.Findings {
		if f.Severity != audit.Info {
			all = append(all, strings.TrimSpace(fmt.Sprint(f.Rule, " ", f.Device, " ", strings.Join(f.Ports, ","))))
		}
	}
	return all
}

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	testenv.Must(w.Write([]byte(text)))
	w.Close()
	return b.String()
}

func TestWhichPortsAreJudgedWithoutAFabric(t *testing.T) {
	t.Parallel()
	shared := strings.Replace(leaf, "system qos\n", "system qos\n  service-policy type qos input in\n", 1)
	for name, c := range map[string]struct {
		config string
		want   []string
	}{
		"not a plain port":                        {leaf, nil},
		"one with a classifier alone":             {leaf + "  service-policy type qos input in\n", []string{"pfc-enabled leaf1 Ethernet1/3"}},
		"one with PFC alone":                      {leaf + "  priority-flow-control mode on\n", []string{"classifier-bound leaf1 Ethernet1/3"}},
		"not one that only inherits a classifier": {shared, nil},
		"unless it has jumbo frames":              {shared + "  mtu 9216\n", []string{"pfc-enabled leaf1 Ethernet1/3"}},
		"a switch with none fails":                {"hostname leaf1\nfeature lldp\ninterface Ethernet1/1\n  mtu 9216\n", []string{"classifier-bound leaf1"}},
	} {
		if diff := cmp.Diff(c.want, faults(files{"a.cfg": c.config}.check(t, nil))); diff != "" {
			t.Error(name, diff)
		}
	}
}

func TestEachFindingHasItsOwnLinesAndCommands(t *testing.T) {
	t.Parallel()
	broken := strings.NewReplacer("match dscp 26", "match dscp 24", "weight 0 ecn", "weight 0").Replace(leaf)
	r := files{"a.cfg": broken}.check(t, nil)
	for id, want := range map[qos.Rule][3]string{
		qos.RuleDataDSCPMap: {"match dscp 24", "match dscp 26", "random-detect"},
		qos.RuleWREDDrops:   {"drop-probability 9 weight 0", "weight 0 ecn", "match dscp"},
	} {
		f := r.Findings[slices.IndexFunc(r.Findings, func(f audit.Finding) bool { return f.Rule == id })]
		if !strings.Contains(f.Evidence, want[0]) || !strings.Contains(f.Remedy, want[1]) || strings.Contains(f.Evidence+f.Remedy, want[2]) {
			t.Errorf("%s:\n%s\n--\n%s", id, f.Evidence, f.Remedy)
		}
	}
}

func TestARealSwitchWhoseNoDropClassHasMTU1500(t *testing.T) {
	t.Parallel()
	path := testenv.Captures(t, "nxos", "qos", "ipqos-10.4.4-class-mtu-1500.txt")
	r := check.Run(terms, nil, testenv.Must(check.Source{Specs: specs}.Load(path)))
	if diff := cmp.Diff([]string{"mtu-path sw-leaf Ethernet1/13"}, faults(r)); diff != "" {
		t.Fatal(diff)
	}
	if f := r.Findings[0]; f.Found != "1500" || strings.Contains(f.Evidence, "custom-8q-nq-policy") || !strings.HasSuffix(f.Remedy, "c-8q-nq3\n    mtu 9216") {
		t.Errorf("%+v", f)
	}
}

func TestWhichFilesAreOneDevice(t *testing.T) {
	t.Parallel()
	const job = "NCCL_IB_TC=106\n"
	dir := files{
		"by-folder/gpu1/mlnx_qos.txt": nic, "by-folder/gpu1/nccl.conf": job, "by-folder/gpu1/mlnx_qos-eth3.txt": strings.Replace(nic, "eth2", "eth3", 1),
		"by-prefix/gpu2-mlnx_qos.txt": nic, "by-prefix/gpu2.nccl.conf": job, "by-prefix/gpu3-mlnx_qos.txt": nic,
		"plain/gpu4.txt": nic, "plain/gpu5.example.net": nic,
		"clash/mlnx_qos-bad.txt": nicWithoutPFC, "clash/mlnx_qos-good.txt": nic,
		"saved/one.cfg.gz": zipped(leaf), "saved/two.cfg": "\ufeff" + strings.ReplaceAll(strings.Replace(leaf, "leaf1", "leaf2", 1), "\n", "\r\n"),
		"README.md": leaf, ".git/config": leaf, "contract.yaml": "kind: contract\n",
	}.write(t)
	var got []string
	for _, d := range testenv.Must(check.Source{Specs: specs}.Load(dir, filepath.Join(dir, "plain", "gpu4.txt"))) {
		got = append(got, fmt.Sprintf("%s %s %d %v", d.Name, d.Spec.Name, len(d.Files), d.Err))
	}
	want := []string{
		"gpu1 connectx 3 <nil>", "gpu2 connectx 2 <nil>", "gpu3 connectx 1 <nil>", "mlnx_qos-bad connectx 1 <nil>", "mlnx_qos-good connectx 1 <nil>",
		"gpu4 connectx 1 <nil>", "gpu5.example.net connectx 1 <nil>", "leaf1 nxos 1 <nil>", "leaf2 nxos 1 <nil>",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAFileThatCannotBeReadIsUnreadWithItsReason(t *testing.T) {
	t.Parallel()
	for reason, text := range map[string]string{
		"the file is empty": " \n", "not a text file": "\x7fELF\x00\x00\x01\x00\x02", "unexpected EOF": zipped(leaf)[:40], "any known platform": "Login timed out\n",
		"Dell OS10, which is not supported": "policy-map type network-qos pfc\nsystem qos\n trust-map dscp roce\n",
	} {
		r := files{"good.cfg": leaf, "bad.cfg": text}.check(t, nil)
		explained := slices.ContainsFunc(r.Findings, func(f audit.Finding) bool {
			return f.Rule == qos.RuleDeviceUnread && strings.Contains(f.Message, "bad.cfg: ") && strings.Contains(f.Message, reason)
		})
		if !explained || len(r.Unread) != 1 || r.Summary.Compliant != 1 {
			t.Errorf("%s: %+v", reason, r.Findings)
		}
		if _, err := (check.Source{Specs: specs}).Load(files{"bad.cfg": text}.write(t)); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s alone: %v", reason, err)
		}
	}
}

func TestACaptureWithoutClassesDoesNotPass(t *testing.T) {
	t.Parallel()
	r := files{"gpu1.txt": "$ dcb pfc show dev eth2\nprio-pfc 0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off\n"}.check(t, nil)
	if faults(r) != nil || r.Summary.Compliant != 0 || !slices.Equal(r.Unread, []string{"gpu1"}) {
		t.Errorf("%+v", r)
	}
}

const pod = `devices:
  - {name: leaf1, platform: nxos}
  - {name: gpu1, platform: connectx}
  - {name: gpu2, platform: connectx}
links:
  - {a: "leaf1:Ethernet1/1", b: "gpu1:eth2"}
  - {a: "leaf1:Ethernet1/2", b: "gpu2:eth2"}
`

func TestAFabricAddsPaths(t *testing.T) {
	t.Parallel()
	g := graph(pod)
	r := files{"backup-17.cfg": leaf, "GPU1.example.net.txt": unnamedNIC, "gpu2/mlnx_qos.txt": nicWithoutPFC, "gpu9.txt": nic}.check(t, g)
	if diff := cmp.Diff([]string{"pfc-enabled gpu2 eth2"}, faults(r)); diff != "" || r.Findings[0].Exposed != 1 || r.Unread != nil {
		t.Error(diff, r.Pairs, r.Unread)
	}
	if !slices.ContainsFunc(r.Notes, func(note string) bool { return strings.Contains(note, "gpu9.txt: Left out") }) {
		t.Error(r.Notes)
	}
	for reason, more := range map[string]files{
		"no file or folder is named after it":       {},
		"each describe it":                          {"gpu2.txt": nic, "old/gpu2.txt": nicWithoutPFC},
		"reads as nxos, but the fabric says that g": {"gpu2.txt": leaf},
	} {
		more["leaf1.cfg"], more["gpu1.txt"] = leaf, nic
		r := more.check(t, g)
		i := slices.IndexFunc(r.Findings, func(f audit.Finding) bool { return f.Rule == qos.RuleDeviceUnread })
		if !slices.Equal(r.Unread, []string{"gpu2"}) || r.Pairs.Unknown != 1 || !strings.Contains(r.Findings[i].Message, reason) {
			t.Errorf("%s: %v %+v", reason, r.Unread, r.Findings)
		}
	}
}

// machine is a source whose local host answers as read does.
func machine(read func(context.Context, device.Spec) (conf.Config, error)) check.Source {
	spec := testenv.Must(specs.Get("connectx"))
	spec.Local = func(ctx context.Context) (conf.Config, error) { return read(ctx, spec) }
	return check.Source{Specs: device.Specs{testenv.Must(specs.Get("nxos")), spec}}
}

func TestLocal(t *testing.T) {
	t.Parallel()
	s := machine(func(_ context.Context, spec device.Spec) (conf.Config, error) {
		return spec.Decode([]device.File{{Name: "local", Data: []byte(nicWithoutPFC)}})
	})
	d := testenv.Must(s.Local(t.Context()))
	if diff := cmp.Diff([]string{"pfc-enabled " + testenv.Must(os.Hostname()) + " eth2"}, faults(check.Run(terms, nil, []check.Device{d}))); diff != "" {
		t.Error(diff)
	}
	s.Graph = graph(strings.ReplaceAll(pod, "gpu", "not-this-machine"))
	if _, err := s.Local(t.Context()); err == nil || !strings.Contains(err.Error(), "has no device named") {
		t.Error(err)
	}
	s.Platform = "nxos"
	if _, err := s.Local(t.Context()); err == nil || !strings.Contains(err.Error(), "cannot be read locally") {
		t.Error(err)
	}
}

func TestAHostWithoutANICFailsAndAJobsFileAloneProvesNothing(t *testing.T) {
	t.Parallel()
	if r := (files{"nccl.conf": "NCCL_IB_TC=106\n"}).check(t, nil); faults(r) != nil || r.Summary.Compliant != 0 || len(r.Unread) != 1 {
		t.Error(faults(r), r.Summary, r.Unread)
	}
	host := &qos.Host{NCCL: map[qos.EnvName]string{qos.NCCLTrafficClass: "106"}, LLDPad: qos.Some(false)}
	r := check.Run(terms, nil, []check.Device{{Name: "gpu1", Spec: testenv.Must(specs.Get("connectx")), State: &qos.State{Host: host}}})
	if diff := cmp.Diff([]string{"rdma-ready gpu1"}, faults(r)); diff != "" {
		t.Error(diff)
	}
}

func TestLocalDoesNotWaitForAToolThatHangs(t *testing.T) {
	t.Parallel()
	s := machine(func(context.Context, device.Spec) (conf.Config, error) {
		<-t.Context().Done()
		return conf.Config{}, nil
	})
	if _, err := s.Local(t.Context()); err == nil || !strings.Contains(err.Error(), "did not answer within") {
		t.Error(err)
	}
}

func TestABadReplyIsNeverHiddenByAGoodOne(t *testing.T) {
	t.Parallel()
	bad := strings.TrimPrefix(nicWithoutPFC, "$ mlnx_qos -i eth2\n")
	labelled := func(host, text string) string {
		return host + ": " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+host+": ") + "\n"
	}
	const rule = "---------------\n"
	for text, want := range map[string]string{
		"$ pdsh -w gpu[1-2] mlnx_qos -i eth2\n" + labelled("gpu1", bad) + labelled("gpu2", unnamedNIC): "pfc-enabled gpu1 eth2",
		rule + "gpu[1-3] (3)\n" + rule + bad + rule + "gpu4\n" + rule + unnamedNIC:                     "pfc-enabled gpu[1-3] *",
		"== ens1f0 ==\n" + bad + "Interface: ens1f1\n" + unnamedNIC:                                    "pfc-enabled all ens1f0",
	} {
		if diff := cmp.Diff([]string{want}, faults(files{"all.txt": text}.check(t, nil))); diff != "" {
			t.Errorf("%s%s", text, diff)
		}
	}
	if r := (files{"all.txt": bad + unnamedNIC}).check(t, nil); len(r.Unread) != 1 {
		t.Errorf("replies that name no port pass: %+v", r.Findings)
	}
	_, err := check.Source{Specs: specs}.Load(files{"all.txt": "op@gpu1:~" + nicWithoutPFC + "op@gpu2:~" + nic}.write(t))
	if err == nil || !strings.Contains(err.Error(), "settings of gpu1 and of gpu2") {
		t.Error(err)
	}
}

func TestAHostsFindingCitesOnlyItsOwnValues(t *testing.T) {
	t.Parallel()
	const ecn = "/sys/class/net/eth2/ecn/"
	r := files{"gpu1.txt": nic + ecn + "roce_np/enable/3:0\n" + ecn + "roce_np/cnp_dscp:48\n" + ecn + "roce_rp/rpg_gd:11\n"}.check(t, nil)
	f := r.Findings[0]
	if diff := cmp.Diff([]string{"np-enabled", "eth2:\n  roce_np/enable 3: 0"}, []string{string(f.Rule), f.Evidence}); diff != "" {
		t.Error(diff)
	}
}

func TestCommunitySONiCMayHaveAnAtSignInAName(t *testing.T) {
	t.Parallel()
	const tables = `{"PORT": {"Ethernet0": {}}, "SCHEDULER": {"ROCE@3": {"type": "DWRR", "weight": "50"}%s}}`
	for more, want := range map[string]string{"": "dellsonic", `, "port": {"type": "STRICT"}`: "sonic"} {
		loaded := testenv.Must(check.Source{Specs: specs, Stdin: strings.NewReader(fmt.Sprintf(tables, more))}.Load("-"))
		if got := loaded[0].Spec.Name; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTheWrongPlatformIsRefused(t *testing.T) {
	t.Parallel()
	_, err := check.Source{Specs: specs, Platform: "eos", Stdin: strings.NewReader(leaf)}.Load("-")
	if err == nil || !strings.Contains(err.Error(), "reads as nxos, but --platform says eos") {
		t.Error(err)
	}
}
