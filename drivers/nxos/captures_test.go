package nxos

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/device"
	emulator "github.com/lossless-fabric/lossless/internal/lab/nxos"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
	"github.com/lossless-fabric/lossless/internal/textfile"
)

const (
	brokenSwitch = "qos/ipqos-10.4.4-class-mtu-1500.txt"
	azureLocal   = "qos/azure-local-input.cfg"
	torPorts     = "qos/show-running-config-interface-10.3.4a.txt"
	torPolicies  = "qos/show-policy-map.txt"
	torClasses   = "qos/show-class-map.txt"
)

func capture(t *testing.T, name string) string {
	t.Helper()
	data, err := textfile.Clean(testenv.Capture(t, "nxos", name))
	testenv.OK(t, err)
	return string(data)
}

func captured(t *testing.T, names ...string) qos.State {
	t.Helper()
	var texts []string
	for _, name := range names {
		texts = append(texts, capture(t, name))
	}
	return parse(t, texts...)
}

func TestCapturedClassMTUIsTheOnlyGap(t *testing.T) {
	s := captured(t, brokenSwitch)
	expect(t, describe(s.Port("Ethernet1/13")), `mtu 9216 pfc 3 watchdog off
q0 dscp 0-25,27-47,49-63 weight 1 mtu 9216
q3 dscp 26 lossless weight 99 ecn min 150KB, max 3000KB, probability 100% mtu 1500
q7 dscp 48 strict mtu 1500`)
	expect(t, []any{s.Hostname, s.Release, s.Ports[0].Speed}, []any{"sw-leaf", "10.4(4)", 0})

	in, port := conformance.Reference(device.Switch, []string{"Ethernet1/13"})
	port.Watchdog, port.Classes[0].ECN.V.Probability = qos.Opt[qos.Watchdog]{}, qos.Some(100)
	for _, port.MTU = range []qos.Opt[int]{qos.Some(9000), {}} {
		expect(t, rules(qos.Unmet(&s, in)), []qos.Rule{qos.RuleMTUPath})
		expect(t, plan(t, capture(t, brokenSwitch), in), "policy-map type network-qos roce-nq-policy\n  class type network-qos c-8q-nq3\n    mtu 9216")
	}
}

func TestCapturedConfigurations(t *testing.T) {
	const tor = `
q0 dscp 0-63 pcp 0-2,4-6 weight 48 mtu 9216
q3 pcp 3 lossless weight 50 ecn min 300KB, max 300KB, probability 100% mtu 9216
q7 pcp 7 weight 2 mtu 9216`
	for _, c := range []struct {
		files      []string
		port, want string
	}{
		{[]string{azureLocal}, "Ethernet1/17", "mtu 9216 pfc 3 watchdog off" + strings.Replace(tor, "weight 2", "weight 1", 1)},
		{[]string{torPorts}, "Ethernet1/41", "mtu 9216 pfc none watchdog off"},
		{[]string{torPorts}, "Ethernet1/44", "mtu 1500 pfc none watchdog off"},
		{[]string{torPorts}, "Ethernet1/49", "mtu 9216 pfc none watchdog off"},
		{[]string{torPolicies}, "*", "mtu unknown pfc 3 watchdog off"},
		{[]string{torPolicies, torClasses}, "*", "mtu unknown pfc 3 watchdog off" + tor},
		{[]string{torPorts, torPolicies, torClasses}, "Ethernet1/41", "mtu 9216 pfc 3 watchdog off" + tor},
		{[]string{"qos/policy-map-type-queuing.json"}, "*", "mtu unknown pfc none watchdog off\nq0 dscp 0-63 weight 0 mtu 1500\nq3 weight 20 mtu 1500"},
		{[]string{"qos/policy-map-system.json"}, "*", "mtu unknown pfc none watchdog off\nq0 dscp 0-63 weight 100 mtu 1500"},
		{[]string{"qos/priority-flow-control-detail.json"}, "Ethernet1/2", "mtu unknown pfc none watchdog off"},
		{[]string{"show/interface.txt"}, "Ethernet1/49", "mtu 9216 pfc none watchdog off"},
		{[]string{"show/interface-n9000.json"}, "Ethernet2/1", "mtu 1500 pfc none watchdog off"},
	} {
		t.Run(strings.Join(c.files, "+")+" "+c.port, func(t *testing.T) {
			s := captured(t, c.files...)
			expect(t, describe(s.Port(c.port)), c.want)
		})
	}
	s := captured(t, torPorts)
	expect(t, len(s.Ports), 57)
	expect(t, s.Members("port-channel101"), []string{"Ethernet1/49", "Ethernet1/50", "Ethernet1/51"})
	expect(t, []qos.PortFlags{s.Port("Ethernet1/49").Flags, s.Port("Ethernet1/44").Flags, s.Port("Ethernet1/41").Flags},
		[]qos.PortFlags{qos.Tagged | qos.PeerLink, qos.Tagged | qos.MLAG, qos.Routed})
	expect(t, s.Port("Ethernet1/1").Addrs[0].String(), "192.168.1.2/24")
}

func TestCapturedHardware(t *testing.T) {
	s := captured(t, "show/version-10.6.1.txt")
	expect(t, []string{s.Model, s.Release}, []string{"Nexus9000 C9336C-FX2", "10.6(1)"})
	s = captured(t, "show/version-93180.txt", "show/module-9508.txt")
	expect(t, []any{s.Model, s.Release, len(s.Faults)}, []any{"Nexus9000 93180YC-EX", "7.0(3)I7(2)", 0})
}

func TestCapturedState(t *testing.T) {
	var o observation
	for _, name := range []string{"show/interface-n9000.json", "qos/priority-flow-control-detail.json"} {
		r, err := parseReply(capture(t, name))
		testenv.OK(t, err)
		o.tables(r)
	}
	o.pfc(capture(t, brokenSwitch))
	o.bundles(capture(t, "show/port-channel-summary.txt"))
	o.neighbours(capture(t, "show/lldp-neighbors-detail-connectx.txt"))
	expect(t, []any{o.Port("Ethernet2/1").Up, o.Port("Ethernet2/1").Speed}, []any{qos.Some(true), 1000})
	expect(t, o.Port("Ethernet1/2").Get(qos.PrioRxPause, 3), qos.Some[uint64](12))
	expect(t, o.Port("Ethernet1/13").PFC, qos.Some(qos.Prios(3)))
	expect(t, o.Port("Ethernet16/28").Bundled, qos.Some(true))
	expect(t, o.Port("Ethernet1/1").Neighbours, []qos.Neighbour{{Chassis: "1111.2222.3301"}})
	expect(t, len(checkpointLine.FindAllString(capture(t, "cli/show-checkpoint-summary.txt"), -1)), 2)
}

func TestCapturedRoundTrips(t *testing.T) {
	listings := Spec().Format(decode(t, capture(t, torClasses), capture(t, torPolicies)).Settings)
	for name, c := range map[string]struct{ text, refusal string }{
		"broken switch": {text: capture(t, brokenSwitch)},
		"azure local":   {text: capture(t, azureLocal)},
		"top of rack":   {text: listings + capture(t, torPorts)},
		// Its ports attach a policy that this capture does not hold.
		"top of rack, ports alone": {text: capture(t, torPorts), refusal: "AZS_SERVICES, which the configuration does not define"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := conformance.Start(t, Spec(), emulator.Platform(), sim.Setup{Ports: 2, Config: []byte(c.text)})
			in, _ := conformance.Reference(device.Switch, r.Ports())
			p, err := r.RoundTrip(in)
			if c.refusal != "" {
				expectError(t, err, c.refusal)
			} else if err != nil || len(p.Change.Steps) == 0 {
				t.Errorf("got %d steps and %v", len(p.Change.Steps), err)
			}
		})
	}
}

func TestDetectOnAllCaptures(t *testing.T) {
	root := testenv.Captures(t)
	testenv.OK(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || slices.Contains([]string{".gz", ".yang", ".tsv"}, filepath.Ext(path)) {
			return err
		}
		data, err := os.ReadFile(path)
		name, _ := filepath.Rel(root, path)
		score := detect(device.File{Data: data[:min(len(data), 30_000)]})
		if !strings.HasPrefix(name, "nxos") && score > 0 || strings.HasPrefix(name, filepath.Join("nxos", "qos")) && score < 90 {
			t.Errorf("%s scores %d", name, score)
		}
		return err
	}))
}
