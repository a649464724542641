package cumulus

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

const (
	coreYAML     = "config/era-2-8-9-400-core-01.5.13.yaml"
	coreCommands = "config/era-2-8-9-400-core-01.5.13.commands.txt"
	oobYAML      = "config/era-2-8-9-400-oob-switch-01.no-roce.yaml"
)

func capture(t *testing.T, name string) string {
	t.Helper()
	return string(testenv.Capture(t, "cumulus", name))
}

func captured(t *testing.T, name string) qos.State {
	t.Helper()
	if detect(device.File{Data: []byte(capture(t, name))}) == 0 {
		t.Errorf("%s is not detected", name)
	}
	return parse(t, decode(t, capture(t, name)))
}

func TestCapturedConfigs(t *testing.T) {
	testenv.Equal(t, decode(t, capture(t, coreCommands)).Settings, decode(t, capture(t, coreYAML)).Settings)
	for _, name := range []string{coreYAML, coreCommands} {
		s := captured(t, name)
		member, gpu := s.Port("swp1s0"), s.Port("swp4s0")
		testenv.Equal(t, meets(s, "swp1s0", 26), stockData)
		testenv.Equal(t, meets(s, "swp4s0", 48), stockCNP)
		testenv.Equal(t, meets(s, "swp1", 26)+", "+meets(s, "swp56", 26), "no port, no port")
		testenv.Equal(t, fmt.Sprintln(s.Hostname, s.Mode, member.Bond, member.Segment, member.Addrs, member.MTU, member.PFC(), *s.Tunnel),
			"core-01 lossless bond1s0 44:38:39:ff:00:aa/10 [172.16.178.2/24] 9216 3 {true 50}\n")
		testenv.Equal(t, fmt.Sprint(gpu.Watchdog.On, gpu.ByDSCP(26).Buffer.PoolPercent, s.Port("swp61s0").Flags == qos.Routed), "true 90 true")
		testenv.Equal(t, s.Faults, nil)
	}
	s := captured(t, oobYAML)
	testenv.Equal(t, fmt.Sprintln(s.Release, s.Mode, s.Members("spine_bond"), s.Port("swp1").PFC(), len(s.Ports)), "5.13.0 off [swp49 swp50 swp51 swp52] none 39\n")
	testenv.Equal(t, meets(s, "swp1", 26), "sp0 tc0 w12 ecn 150000-1500000/100")
}

func TestCapturedShowOutput(t *testing.T) {
	for name, pool := range map[string]int{"show/qos-roce.lossless.5.3.txt": 50, "show/qos-roce.lossless-single-ipool.5.16.txt": 100} {
		s := captured(t, name)
		port := s.Port("*")
		testenv.Equal(t, meets(s, "*", 26)+", "+meets(s, "*", 48), stockData+", "+stockCNP)
		testenv.Equal(t, fmt.Sprint(port.Cable, port.MTU, port.Trust, port.ByDSCP(26).Buffer.PoolPercent), fmt.Sprint("100 unknown pcp,dscp ", pool))
	}

	status := captured(t, "show/interface-qos-roce-status.5.16.txt")
	testenv.Equal(t, meets(status, "swp16", 26), "sp3 tc3 lossless w50 ecn 156672-1500000/100")
	testenv.Equal(t, status.Port("swp16").DCBX.AppPriority, qos.Some(3))
	if met, _ := (qos.Curve{MinBytes: qos.Some[int64](150000)}).Met(status.Port("swp16").ByDSCP(26).ECN); !met {
		t.Error("the ASIC's rounding counts as a difference")
	}

	profiles := captured(t, "show/qos-profiles.5.16.txt").Ports[0]
	four := profiles.ByPCP(4)
	testenv.Equal(t, fmt.Sprintln(profiles.SendsPause, profiles.ObeysPause, profiles.Cable, four.Weight, four.ECN.Drops, four.ECN.Curve, profiles.ByPCP(7).Strict),
		"0 none 50 20 true min 40KB, max 200KB, probability 100% true\n")

	watched := captured(t, "show/interface-qos-pfc-watchdog.5.16.txt")
	testenv.Equal(t, fmt.Sprintln(watched.Port("swp1").Watchdog.On, meets(watched, "swp1", 26)), "true no class\n")
	testenv.Equal(t, meets(captured(t, "show/interface-counters-qos.5.16.txt"), "swp1", 26), "no class")
	testenv.Equal(t, meets(captured(t, "show/interface-qos-roce-counters.5.3.txt"), "swp16", 26), "no class")
}

func TestCapturedReplies(t *testing.T) {
	system := captured(t, "rest/system.5.6.json")
	testenv.Equal(t, system.Release+" "+system.Hostname, "5.6.0 rno1-m04-c10-leaf2-hss-tan-lab1")
	links := captured(t, "rest/interface.lldp.json")
	testenv.Equal(t, fmt.Sprint(len(links.Ports), links.Port("swp1").MTU), "1 9216")

	var eth0, swp1 qos.PortStatus
	reply, err := flattenJSON([]byte(capture(t, "rest/interface.lldp.json")))
	testenv.Equal(t, err, nil)
	observeLink(&eth0, reply.Index().At("eth0"))
	observeLink(&swp1, reply.Index().At("swp1"))
	testenv.Equal(t, fmt.Sprint(eth0.Up, swp1.Up, eth0.Speed, eth0.Get(qos.RxBytes, qos.WholePort), eth0.Neighbours),
		"true false 1000 93128486 [{rno1-m04-C10-leaf1.smn.lab1 Ethernet2 fc:59:c0:3d:4c:cb}]")

	for name, want := range map[string]string{
		"get.applied":            "applied resting succeeded 0",
		"get.ays_fail.wrapped":   "ays_fail resting 1",
		"get.ignore_fail":        "ignore_fail resting 1",
		"get.invalid":            "invalid resting 1",
		"get.invalid-two-issues": "invalid resting 2",
		"patch-apply":            "apply 0",
	} {
		reply, err := flattenJSON([]byte(capture(t, "rest/revision-"+name+".json")))
		testenv.Equal(t, err, nil)
		rev := readRevision("6", reply.Index())
		got := rev.state + map[bool]string{true: " resting"}[rev.resting()] + map[bool]string{true: " succeeded"}[rev.succeeded()]
		testenv.Equal(t, fmt.Sprint(got, " ", len(rev.issues)), want)
	}
	for _, name := range []string{"rest/diff.rev-2.diff-applied.json", "rest/diff.rev-applied.diff-2.json", "rest/revision-post.json"} {
		if _, err := tryDecode(capture(t, name)); err == nil {
			t.Errorf("%s was taken for a configuration", name)
		}
	}
}

func TestOtherPlatformsAreNotClaimed(t *testing.T) {
	root := testenv.Captures(t)
	testenv.Equal(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(path, filepath.Join(root, "cumulus")) {
			return err
		}
		data, err := os.ReadFile(path)
		if score := detect(device.File{Data: data}); score > 0 {
			t.Errorf("%s scores %d", path, score)
		}
		return err
	}), nil)
}
