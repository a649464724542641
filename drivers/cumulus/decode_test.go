package cumulus

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func tryDecode(text string) (conf.Config, error) {
	return platform{}.Decode([]device.File{{Name: "leaf.txt", Data: []byte(text)}})
}

func decode(t testing.TB, text string) conf.Config {
	t.Helper()
	c, err := tryDecode(text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func parse(t testing.TB, c conf.Config) qos.State {
	t.Helper()
	s, err := platform{}.Parse(c)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// meets describes what a DSCP meets on a port, such as "sp3 tc3 lossless w50 ecn 150000-1500000/100".
func meets(s qos.State, port string, dscp int) string {
	p := s.Port(port)
	if p == nil {
		return "no port"
	}
	c := p.ByDSCP(dscp)
	if c == nil {
		return "no class"
	}
	text := fmt.Sprintf("sp%v tc%d", c.Priority, c.Queue)
	if c.Lossless {
		text += " lossless"
	}
	if c.Strict {
		text += " strict"
	} else {
		text += fmt.Sprint(" w", c.Weight)
	}
	if c.ECN.Marks {
		text += fmt.Sprintf(" ecn %v-%v/%v", c.ECN.MinBytes, c.ECN.MaxBytes, c.ECN.Probability)
	}
	if c.ECN.Drops {
		text += " red"
	}
	return text
}

const (
	stockData = "sp3 tc3 lossless w50 ecn 150000-1500000/100"
	stockCNP  = "sp6 tc6 strict"
)

const (
	leafCommandsText = `cumulus@leaf1:mgmt:~$ sudo nv set qos roce
nv set interface swp1-2,4 link mtu 9000   # uplinks
nv set interface swp2,swp3s0-1 qos pfc-watchdog
nv set system message pre-login 'no
nv set qos roce mode lossy
entry'
nv set system aaa user op hashed-password hunter2
nv set qos pfc p switch-priority 3-5 && nv unset qos pfc p switch-priority 5
nv set interface eth0 ip address dhcp
nv config apply
`
	leafYAML = `- header:
    version: Cumulus Linux 5.14.0
- set:
    interface:
      ? swp1-2,4
      : link: {mtu: 9000}
      swp2,swp3s0-1:
        qos: {pfc-watchdog: {state: enable}}
    qos:
      roce: {enable: on}
      pfc: {p: {switch-priority: {3-4: {}}}}
    system: {aaa: {user: {op: {hashed-password: hunter2}}}}
`
	leafJSON = `{"interface": {"swp1,4": {"link": {"mtu": 9000}}, "swp2": {"link": {"mtu": 9000}},
	"swp2,swp3s0-1": {"qos": {"pfc-watchdog": {"state": "enable"}}}},
	"qos": {"roce": {"enable": "on"}, "pfc": {"p": {"switch-priority": {"3": {}, "4": {}}}}}}`
)

func TestEveryFormReadsAlike(t *testing.T) {
	const want = `nv set qos pfc p switch-priority 3-4
nv set qos roce enable on
nv set interface swp1-2,swp3s0-1,swp4 type swp
nv set interface swp1-2,swp4 link mtu 9000
nv set interface swp2,swp3s0-1 qos pfc-watchdog state enable
`
	for _, text := range []string{leafCommandsText, leafYAML, leafJSON, want, "op@leaf1:~$ nv config show\n" + leafYAML + "op@leaf1:~$ \n"} {
		c := decode(t, text)
		testenv.Equal(t, platform{}.Format(c.Settings), want)
		if strings.Contains(fmt.Sprint(c), "hunter2") {
			t.Error("a secret was kept")
		}
		if detect(device.File{Data: []byte(text)}) == 0 {
			t.Errorf("not detected:\n%s", text)
		}
	}
}

func TestASwitchMayBeRenamed(t *testing.T) {
	s := parse(t, decode(t, "op@cumulus:~$ nv set system hostname leaf1\nop@leaf1:~$ nv set qos roce mode lossy\n"))
	testenv.Equal(t, fmt.Sprint(s.Hostname, " ", s.Mode), "leaf1 lossy")
}

func TestHeaderWithoutItsDash(t *testing.T) {
	s := parse(t, decode(t, "header:\n    version: Cumulus Linux 5.7.0\n- set:\n    qos: {roce: {enable: on}}\n"))
	testenv.Equal(t, fmt.Sprint(s.Release, " ", s.Mode), "5.7.0 lossless")
}

func TestRangeKeys(t *testing.T) {
	for key, want := range map[string]string{
		"swp1,4-5":          "swp1 swp4 swp5",
		"swp1s0-1,swp2s0":   "swp1s0 swp1s1 swp2s0",
		"swp1-2s0-1":        "swp1s0 swp1s1 swp2s0 swp2s1",
		"swp1-swp2":         "swp1 swp2",
		"up_bond,bond1s0-1": "up_bond bond1s0 bond1s1",
		"rack1-2":           "rack1-2",
		"to-swp1,swp2":      "to-swp1 swp2",
	} {
		got, err := expandPorts(key)
		testenv.Equal(t, fmt.Sprint(strings.Join(got, " "), err), want+"<nil>")
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                  "holds no NVUE configuration",
		"hostname leaf1\n":  "holds no NVUE configuration",
		`{"interface": {"`:  "not valid JSON",
		"- set:\n  qos: [a": "yaml: line",
		"\nnv set qos mapping m dscp 64 switch-priority 3":                          `line 2: qos mapping m dscp: "64" is not a list of numbers from 0 to 63`,
		"nv set system hostname a\nnv set system hostname b":                        "line 2: the input holds the configurations of a and of b",
		"op@a:~$ nv set qos roce mode lossy\nop@b:~$ nv set qos roce mode lossless": "line 2: the input holds the configurations of a and of b",
		"nv set qos roce enable yes":                                                `"yes" is not one of on, off`,
		"nv set interface swp1 link mtu":                                            "expected one value",
		"nv set interface swp9-1 link mtu 9000":                                     "runs backwards",
		"nv set interface swp1-99999999 type swp":                                   "expands to more than",
		"nv set system hostname 'leaf":                                              "a quote is never closed",
		`{"interface": {"swp1": {"description": null}}}`:                            "difference between two revisions",
		"  a  b\n  -  -\n  1  2\n":                                                  "cannot tell which",
	} {
		if _, err := tryDecode(text); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "leaf.txt: ") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestMeaning(t *testing.T) {
	const roce, bind = "nv set qos roce\n", "\nnv set interface swp1 qos "
	for name, c := range map[string]struct {
		config string
		dscp   int
		want   string
	}{
		"factory trusts only PCP":      {"nv set interface swp1", 26, "sp0 tc0 w12 ecn 150000-1500000/100"},
		"a fragment has one port":      {roce, 26, stockData},
		"other priorities share 0":     {roce, 46, "sp5 tc0 w50 ecn 150000-1500000/100"},
		"bare roce keeps lossy":        {"nv set qos roce mode lossy\n" + roce, 26, "sp3 tc3 w50 ecn 150000-1500000/100"},
		"a mode alone is off in REST":  {`{"qos": {"roce": {"mode": "lossless"}}}`, 26, "sp0 tc0 w12 ecn 150000-1500000/100"},
		"the 5.15 switch":              {`{"qos": {"roce": {"state": "enabled"}}}`, 48, stockCNP},
		"unset turns it off":           {roce + "nv unset qos roce\nnv set interface swp1", 48, "sp0 tc0 w12 ecn 150000-1500000/100"},
		"multi-tc moves data":          {"nv set qos roce mode lossy-multi-tc", 26, "sp4 tc4 w22"},
		"multi-tc moves CNPs":          {"nv set qos roce mode lossy-multi-tc", 48, "sp5 tc5 w22"},
		"dci adds class 4":             {"nv set qos roce mode dci-1", 34, "sp4 tc4 w33 ecn 150000-1500000/100"},
		"an unknown mode is unknown":   {"nv set qos roce mode future", 26, "no class"},
		"RED is on unless disabled":    {roce + "nv set qos congestion-control e traffic-class 3 min-threshold 40000" + bind + "congestion-control profile e", 26, "sp3 tc3 lossless w50 ecn 40000-1500000/100 red"},
		"a named profile stands alone": {roce + "nv set qos congestion-control e traffic-class 1 red disable" + bind + "congestion-control profile e", 26, "sp3 tc3 lossless w50"},
		"a custom mapping":             {roce + "nv set qos mapping m trust l3\nnv set qos mapping m dscp 34 switch-priority 3" + bind + "mapping profile m", 34, stockData},
		"PFC priorities replace":       {roce + "nv set qos pfc default-global switch-priority 2", 26, "sp3 tc3 w50 ecn 150000-1500000/100"},
		"PFC needs a pool":             {"nv set qos pfc default-global switch-priority 3\nnv set qos mapping default-global trust l3", 26, "sp3 tc3 w13"},
		"members inherit":              {roce + "nv set interface b bond member swp1\nnv set qos mapping m trust port\nnv set interface b qos mapping profile m", 26, "sp0 tc0 w50 ecn 150000-1500000/100"},
	} {
		s := parse(t, decode(t, c.config))
		port := s.Ports[len(s.Ports)-1].Name
		if got := meets(s, port, c.dscp); got != c.want {
			t.Errorf("%s: DSCP %d on %s meets %q, want %q", name, c.dscp, port, got, c.want)
		}
	}
}

func TestContextAndFaults(t *testing.T) {
	s := parse(t, decode(t, `nv set qos roce
nv set qos egress-shaper slow port-max-rate 1
nv set interface peerlink bond member swp8
nv set interface bond1 bond member swp1
nv set interface bond1 bond mlag id 1
nv set interface bond1 link mtu 9100
nv set interface bond1 bridge domain br_default access 10
nv set interface vlan10 ipv4 address 192.0.2.1/24
nv set interface vlan10 link mtu 1500
nv set interface swp1 qos pfc profile p
nv set interface swp2 router ospf area 0
nv set interface swp2 link state down
nv set interface swp2 link speed 400G
nv set interface swp2 qos mapping profile gone
nv set interface swp2 acl edge inbound
nv set interface swp3 link breakout 2x
nv set acl edge rule 10 match ip udp dest-port 4791
nv set acl edge rule 10 action deny
nv set system forwarding ecmp-hash source-port disabled
`))
	var names, faults []string
	for _, p := range s.Ports {
		names = append(names, p.Name)
	}
	for _, f := range s.Faults {
		faults = append(faults, fmt.Sprint(f.Rule, f.Ports))
	}
	testenv.Equal(t, strings.Join(names, " "), "bond1 peerlink swp1 swp2 swp3s0 swp3s1 swp8")
	testenv.Equal(t, faults, []string{"classifier-bound[swp1]", "classifier-bound[swp2]", "reachability[swp2]"})
	member, routed := s.Port("swp1"), s.Port("swp2")
	testenv.Equal(t, fmt.Sprint(member.MTU, member.IPMTU, member.Addrs, routed.Speed, s.HashesSourcePort), "9100 1500 [192.0.2.1/24] 400000 false")
	testenv.Equal(t, []qos.PortFlags{member.Flags, routed.Flags, s.Port("swp8").Flags}, []qos.PortFlags{qos.MLAG, qos.Routed | qos.IGP | qos.Shutdown, qos.PeerLink | qos.Tagged})
	if len(s.Assumed) != 1 || !strings.Contains(s.Assumed[0], "qos egress-shaper") {
		t.Errorf("assumed %q", s.Assumed)
	}
}

const portStatus = `op@leaf1:~$ nv show interface swp1 qos roce status
                   operational  applied
-----------------  -----------  -------
congestion-control
  congestion-mode  ecn
  enabled-tc       0,3
  max-threshold    1.43 MB
  min-threshold    %s
pfc
  pfc-priority     %d
  rx-enabled       yes
  tx-enabled       yes
mode               lossless
`

func TestWhatTheSwitchReportsWins(t *testing.T) {
	const config = "nv set qos roce\nnv set interface swp1-2\n"
	rounded := parse(t, decode(t, config+fmt.Sprintf(portStatus, "156.00 KB", 3)))
	testenv.Equal(t, meets(rounded, "swp1", 26), stockData)
	testenv.Equal(t, rounded.Faults, nil)

	edited := parse(t, decode(t, config+fmt.Sprintf(portStatus, "300.00 KB", 4)))
	testenv.Equal(t, meets(edited, "swp1", 26), "sp3 tc3 w50 ecn 307200-1500000/100")
	testenv.Equal(t, meets(edited, "swp2", 26), stockData)
	if len(edited.Faults) < 2 || edited.Faults[0].Rule != qos.RulePFCEnabled || edited.Faults[1].Rule != qos.RuleECNThresholds {
		t.Errorf("faults are %+v", edited.Faults)
	}
}

func TestTableCopiedFromAGuide(t *testing.T) {
	s := parse(t, decode(t, `op@leaf1:~$ nv show qos roce

                     operational   applied
state                              enabled
mode                 lossless      lossless
pfc
  pfc-priority                     3
  cable-length                     40
congestion-control
  congestion-mode                  ECN
  enabled-tc                       3
  min-threshold                    585.94 KB
  max-threshold                    2.86 MB
`))
	testenv.Equal(t, fmt.Sprintln(meets(s, "*", 26), s.Port("*").Cable), "sp3 tc3 lossless w50 ecn 600000-3000000/100 40\n")
}

func TestNamesStayOneWord(t *testing.T) {
	tree := conf.Tree{conf.P("qos", "pfc", "a'; reboot\n", "tx"): "enable"}
	testenv.Equal(t, platform{}.Format(tree), `nv set qos pfc 'a'"'"'; reboot\n' tx enable`+"\n")
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{leafCommandsText, leafYAML, leafJSON, fmt.Sprintf(portStatus, "1 KB", 3)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := tryDecode(text)
		if err != nil {
			return
		}
		for _, port := range parse(t, c).Ports {
			var seen qos.DSCPSet
			for _, class := range port.Classes {
				if seen&class.DSCP != 0 {
					t.Fatalf("%s: a DSCP is in two classes", port.Name)
				}
				seen |= class.DSCP
			}
			platform{}.Format(platform{}.Cite(c)(port.Name, qos.TopicPFC))
		}
	})
}
