package connectx

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func reference() (qos.Intent, *qos.PortIntent) {
	in, port := conformance.Reference(device.Host, []string{"eth2"})
	in.Host.Persist = false
	return in, port
}

func plan(t *testing.T, c conf.Config, in qos.Intent) (conf.Config, []string) {
	t.Helper()
	out, err := Spec().Realize(c, in)
	testenv.OK(t, err)
	return c.With(out.Settings), commands(t, c, out.Settings)
}

func commands(t *testing.T, from conf.Config, to conf.Tree) (lines []string) {
	t.Helper()
	change, err := Spec().Diff(from, to, nil)
	testenv.OK(t, err)
	for _, step := range change.Steps {
		lines = append(lines, string(step.Disruption)+": "+step.Text)
	}
	return lines
}

func TestFirstEnablementAndItsUndo(t *testing.T) {
	in, _ := reference()
	factory := blank([]string{"eth2"}, true)
	after, steps := plan(t, factory, in)
	testenv.Equal(t, steps, []string{
		"none: mlnx_qos -i eth2 --prio_tc 1,0,2,3,4,5,6,7 --tsa ets,ets,ets,ets,ets,ets,strict,ets --tcbw 7,7,7,60,7,6,0,6",
		"flap: mlnx_qos -i eth2 --pfc 0,0,0,1,0,0,0,0",
		"flap: ip link set dev eth2 mtu 4200",
		"loss: mlnx_qos -i eth2 --trust dscp",
		"none: cma_roce_tos -d mlx5_0 -t 106",
		"none: # in /etc/nccl.conf, set NCCL_IB_TC=106",
	})
	undo := commands(t, after, factory.Settings)
	testenv.Equal(t, undo[len(undo)-2:], []string{"flap: mlnx_qos -i eth2 --pfc 0,0,0,0,0,0,0,0", "none: ethtool -A eth2 rx on tx on"})
}

func TestOneWrongValueIsOneStep(t *testing.T) {
	in, port := reference()
	port.Cable = qos.Some(30)
	good, _ := plan(t, blank([]string{"eth2"}, true), in)
	for _, c := range []struct {
		at          conf.Path
		value, want string
	}{
		{netPath("eth2", "cable"), "7", "none: mlnx_qos -i eth2 --pfc 0,0,0,1,0,0,0,0 --cable_len 30"},
		{netPath("eth2", "cable"), "100", ""},
		{netPath("eth2", "dscp", "48"), "0", "none: mlnx_qos -i eth2 --dscp2prio set,48,6"},
		{netPath("eth2", "dcbx"), "fw", "none: mlnx_qos -i eth2 --dcbx os"},
		{netPath("eth2", "roce_rp", "3"), "0", "none: echo 1 > /sys/class/net/eth2/ecn/roce_rp/enable/3"},
		{netPath("eth2", "cc", cnpDSCP), "4", "none: echo 48 > /sys/class/net/eth2/ecn/roce_np/cnp_dscp"},
		{netPath("eth2", "ets"), "10,20,0,50,20,0,strict,0", "none: mlnx_qos -i eth2 --prio_tc 1,0,2,3,4,5,6,7 --tsa ets,ets,ets,ets,ets,ets,strict,ets --tcbw 8,16,0,60,16,0,0,0"},
		{rdmaPath("mlx5_0", "tclass"), "0", "none: echo -1 > /sys/class/infiniband/mlx5_0/tc/1/traffic_class"},
		{rdmaPath("mlx5_0", "tclass"), "104", ""},
		{rdmaPath("mlx5_0", "tos"), "104", ""},
		{rdmaPath("mlx5_0", "mode"), "1", "none: cma_roce_mode -d mlx5_0 -p 1 -m 2"},
		{conf.P("nccl", "NCCL_IB_TC"), "104", ""},
	} {
		_, steps := plan(t, good.With(conf.Patch{{Path: c.at, Value: c.value}}.Apply(good.Settings)), in)
		testenv.Equal(t, strings.Join(steps, "\n"), c.want)
	}
}

func TestMovingPriorityMakesBeforeItBreaks(t *testing.T) {
	in, port := reference()
	port.Classes[0].Bandwidth = qos.Opt[int]{}
	old, _ := plan(t, blank([]string{"eth2"}, true), in)
	port.Classes[0].DSCP, port.Classes[0].Priority, port.NoPFC, port.NIC.Mark = qos.DSCPs(10), 4, qos.Prios(3), qos.Some(10)
	_, steps := plan(t, old, in)
	testenv.Equal(t, steps, []string{
		"flap: mlnx_qos -i eth2 --pfc 0,0,0,1,1,0,0,0",
		"none: mlnx_qos -i eth2 --dscp2prio set,10,4",
		"none: cma_roce_tos -d mlx5_0 -t 42",
		"flap: mlnx_qos -i eth2 --pfc 0,0,0,0,1,0,0,0",
	})
}

func TestAnyETSTableIsMended(t *testing.T) {
	testenv.SeedRapid(t)
	rapid.Check(t, func(t *rapid.T) {
		var prioTC, ets vector
		left := 100
		for i := range ets {
			prioTC[i], ets[i] = rapid.IntRange(0, 7).Draw(t, "tc"), rapid.IntRange(vendor, left).Draw(t, "weight")
			left -= max(ets[i], 0)
		}
		c := blank([]string{"eth2"}, true)
		c.Settings[netPath("eth2", "prio_tc")], c.Settings[netPath("eth2", "ets")] = prioTC.String(), ets.String()
		in, port := reference()
		port.Classes[0].Bandwidth = qos.If(rapid.IntRange(1, 90).Draw(t, "data"), rapid.Bool().Draw(t, "given"))
		if rapid.Bool().Draw(t, "weighted CNPs") {
			port.Classes[1].Strict, port.Classes[1].Bandwidth = false, qos.Some(10)
		}
		out, err := Spec().Realize(c, in) // which checks its result against the intent
		if err != nil {
			t.Fatal(err)
		}
		if got := view(c).with(out.Settings).dcb("eth2").ets.V; got != ets && got.total() != 100 {
			t.Fatalf("the weights are %s", got)
		}
	})
}

func TestRefusals(t *testing.T) {
	for words, edit := range map[string]func(conf.Config, *qos.Intent, *qos.PortIntent){
		"not an interface name": func(_ conf.Config, in *qos.Intent, p *qos.PortIntent) { in.Ports["eth0; reboot"] = p },
		"no such ConnectX port": func(_ conf.Config, in *qos.Intent, p *qos.PortIntent) { in.Ports["eth9"] = p },
		"rename it":             func(c conf.Config, _ *qos.Intent, _ *qos.PortIntent) { c.Facts[netPath("eth2", "rdma")] = "$(reboot)" },
		"at most 999 m":         func(_ conf.Config, _ *qos.Intent, p *qos.PortIntent) { p.Cable = qos.Some(1000) },
		"force_tos needs":       func(_ conf.Config, _ *qos.Intent, p *qos.PortIntent) { p.NIC.Force = true },
		"outside 10 to 11":      func(_ conf.Config, _ *qos.Intent, p *qos.PortIntent) { p.NIC.Params = map[qos.Param]int64{"rpg_gd": 9} },
		"not a DCQCN parameter": func(_ conf.Config, _ *qos.Intent, p *qos.PortIntent) { p.NIC.Params = map[qos.Param]int64{"../x": 9} },
		"one line":              func(_ conf.Config, in *qos.Intent, _ *qos.PortIntent) { in.Host.NCCL["NCCL_IB_HCA"] = "a\nb" },
		"like a secret":         func(_ conf.Config, in *qos.Intent, _ *qos.PortIntent) { in.Host.NCCL["NCCL_NET_TOKEN"] = "x" },
		"would undo a push":     func(c conf.Config, _ *qos.Intent, _ *qos.PortIntent) { c.Facts[factManager] = operator },
		"mlxconfig -d 0000:03:00.1 set ROCE_CC_PRIO_MASK_P2=9, then power-cycle": func(c conf.Config, _ *qos.Intent, _ *qos.PortIntent) {
			c.Facts[netPath("eth2", "pci")], c.Facts[conf.P("card", "0000:03:00", "nv", prioMask+"_P2", "current")] = "0000:03:00.1", "1"
		},
	} {
		c := blank([]string{"eth2"}, false)
		in, port := reference()
		edit(c, &in, port)
		_, err := Spec().Realize(c, in)
		refused(t, err, words)
	}
	for _, name := range []string{"eth0; reboot", "-i", "..", "a/b", ""} {
		_, err := Spec().Port(name)
		refused(t, err, "not an interface name")
	}
	_, err := Spec().Diff(newConfig(), conf.Tree{conf.P("file", "/etc/passwd"): ""}, nil)
	refused(t, err, "safe to send")
}

func TestPersistenceFollowsTheRunningSettings(t *testing.T) {
	in, _ := conformance.Reference(device.Host, []string{"eth2"})
	c := blank([]string{"eth2"}, false)
	c.Settings[netPath("eth2", "dscp", "26")] = "3"
	good, _ := plan(t, c, in)
	persistent := func(edits ...conf.Entry) qos.Opt[bool] {
		h := view(good).with(conf.Patch(edits).Apply(good.Settings))
		return h.persistent(h.siteBoot())
	}
	testenv.Equal(t, persistent(), qos.Some(true))
	testenv.Equal(t, persistent(conf.Entry{Path: netPath("eth2", "dscp", "9"), Value: "1"}), qos.Some(true)) // as after a driver reload
	for _, edit := range []conf.Entry{
		{Path: netPath("eth2", "dscp", "9"), Value: "5"},
		{Path: netPath("eth2", "pfc"), Value: "0,0,0,1,1,0,0,0"},
		{Path: rdmaPath("mlx5_0", "tos"), Value: "96"},
		{Path: bootEnabled, Value: "no"},
		{Path: conf.P("file", rulePath), Absent: true},
	} {
		testenv.Equal(t, persistent(edit), qos.Some(false))
	}
	in.Host.Persist, in.Ports["eth2"].MTU = false, qos.Some(9000)
	_, steps := plan(t, good, in)
	testenv.Equal(t, steps, []string{"flap: ip link set dev eth2 mtu 9000"})
}

func render(t *testing.T, stack string) map[string]string {
	t.Helper()
	in, port := conformance.Reference(device.Host, []string{"eth2", "eth3"})
	port.Cable, port.NIC.Force, port.NIC.Params = qos.Some(30), stack == "doca", map[qos.Param]int64{"rpg_ai_rate": 10}
	in.Knobs, in.Host.NCCL["NCCL_IB_HCA"] = qos.Knobs{knobStack: stack, knobLLDPad: "stop"}, "=mlx5_0,mlx5_1"
	files, err := Spec().Artifacts(Spec().Blank([]string{"eth2", "eth3"}), in)
	testenv.OK(t, err)
	texts := map[string]string{}
	for _, f := range files {
		texts[f.Name] = string(f.Data)
	}
	return texts
}

func TestRenderedFilesReadBack(t *testing.T) {
	files := render(t, "doca")
	testenv.Equal(t, files["nccl.env"], "export NCCL_IB_HCA='=mlx5_0,mlx5_1'\nexport NCCL_IB_TC=106\n")
	s := parse(t, pasted(files["nic-configuration-template.yaml"]), pasted(files["rdma-cni.json"]), pasted(files["nccl.conf"]))
	in, _ := conformance.Reference(device.Host, []string{anyPort})
	testenv.Equal(t, qos.Unmet(&s, in), []qos.Gap{})
	testenv.Equal(t, onlyPort(t, s).NIC.CNPDSCP, qos.Some(48))
	testenv.Equal(t, onlyPort(t, s).NIC.Params["rpg_ai_rate"], 10)
	testenv.Equal(t, len(s.Host.Markings), 3)
}

func TestScriptsPassShellcheck(t *testing.T) {
	shellcheck := testenv.Tool(t, "shellcheck")
	for name, script := range map[string]string{
		"read": readScript, "observe": observeScript, "nccl": ncclFunction, "doca": render(t, "doca")["lossless-roce"], "inbox": render(t, "inbox")["lossless-roce"],
		"wrappers": asRoot("true", "it's", true) + asRoot("true", "", false),
	} {
		cmd := exec.CommandContext(t.Context(), shellcheck, "--shell=sh", "-")
		cmd.Stdin = strings.NewReader(script)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", name, err, out)
		}
	}
}

func TestUnitPassesSystemd(t *testing.T) {
	analyze, dir, files := testenv.Tool(t, "systemd-analyze"), t.TempDir(), render(t, "doca")
	script, unit := filepath.Join(dir, "lossless-roce"), filepath.Join(dir, unitName)
	testenv.OK(t, os.WriteFile(script, []byte(files["lossless-roce"]), 0o755))
	testenv.OK(t, os.WriteFile(unit, []byte(strings.ReplaceAll(files[unitName], scriptPath, script)), 0o644))
	if out, err := exec.CommandContext(t.Context(), analyze, "verify", unit).CombinedOutput(); err != nil || bytes.Contains(out, []byte(unitName)) {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestTemplateIsValidUnderTheCRD(t *testing.T) {
	asJSON := func(text []byte) any {
		var value any
		testenv.OK(t, yaml.Unmarshal(text, &value))
		data, err := json.Marshal(value)
		testenv.OK(t, err)
		// The API server prunes unknown fields in silence; here they must fail.
		value, err = jsonschema.UnmarshalJSON(bytes.NewReader(bytes.ReplaceAll(data, []byte(`"properties":{`), []byte(`"additionalProperties":false,"properties":{`))))
		testenv.OK(t, err)
		return value
	}
	compiler := jsonschema.NewCompiler()
	testenv.OK(t, compiler.AddResource("crd.json", asJSON(capture(t, "k8s/crd-nicconfigurationtemplates.yaml").Data)))
	schema, err := compiler.Compile("crd.json#/spec/versions/0/schema/openAPIV3Schema")
	testenv.OK(t, err)
	template := render(t, "doca")["nic-configuration-template.yaml"]
	testenv.OK(t, schema.Validate(asJSON([]byte(template))))
	if schema.Validate(asJSON([]byte(strings.Replace(template, "cableLen", "cable", 1)))) == nil {
		t.Error("the schema accepts a misspelt field")
	}
}

func TestEveryParameterHasItsFiles(t *testing.T) {
	for _, name := range qos.Params() {
		if !slices.ContainsFunc(ccParams, func(p ccParam) bool { return p.name == string(name) }) {
			t.Errorf("%s has no entry", name)
		}
	}
}

func TestTheVLANThatCarriesRoCEGetsTheMTU(t *testing.T) {
	c, err := Spec().Decode([]device.File{pasted(replyStart + `root yes
@ net eth2
mtu:1500
bond bond0
master/mtu:1500
@ addresses -
[{"ifname":"bond0","mtu":1500},{"ifname":"bond0.20","link":"bond0","mtu":1400,"linkinfo":{"info_kind":"vlan"},"addr_info":[{"local":"192.0.2.1","prefixlen":24}]}]
@ end
`)})
	testenv.OK(t, err)
	port := view(c).port("eth2", view(c).dcb("eth2"), *view(c).dcb("eth2").profile())
	testenv.Equal(t, port.IPMTU, qos.Some(1400))
	testenv.Equal(t, port.Flags, qos.Tagged)
	testenv.Equal(t, len(port.Addrs), 1)
	after, steps := plan(t, c, qos.Intent{Ports: map[string]*qos.PortIntent{"eth2": {MTU: qos.Some(4200)}}})
	testenv.Equal(t, steps, []string{"flap: ip link set dev bond0 mtu 4200", "none: ip link set dev bond0.20 mtu 4200"})
	testenv.Equal(t, commands(t, after, c.Settings), []string{"flap: ip link set dev bond0 mtu 1500", "none: ip link set dev bond0.20 mtu 1400"})
}

func TestDCBCannotHandDCBXBack(t *testing.T) {
	in, port := reference()
	good, _ := plan(t, blank([]string{"eth2"}, false), in)
	willing := good.With(conf.Patch{{Path: netPath("eth2", "dcbx"), Value: "fw"}}.Apply(good.Settings))
	change, err := Spec().Diff(willing, good.Settings, nil)
	testenv.OK(t, err)
	testenv.Equal(t, change.Steps[0].Text, "dcb dcbx set dev eth2 host ieee")
	testenv.Equal(t, change.Steps[0].Irreversible != "", true)

	port.DCBX = qos.DCBXNegotiate
	_, steps := plan(t, willing, in)
	testenv.Equal(t, steps, nil)
}
