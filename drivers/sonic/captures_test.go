package sonic

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// captured has, for each configuration, one port's values and why a push over gNMI is refused.
var captured = map[string]struct{ port, values, refusal string }{
	"buffer-arista7050cx3-dualtor":                    {"Ethernet0", "56 ports, mtu unknown, cable 5", ""},
	"buffer-lt2-p32o64":                               {"Ethernet0", "96 ports, mtu unknown, cable 5", ""},
	"buffers-mellanox4600c-t1-dynamic-remap-disabled": {"Ethernet0", "64 ports, mtu unknown, cable 300", ""},
	"buffers-mellanox4600c-t1-remap-disabled":         {"Ethernet0", "64 ports, mtu unknown, cable 300", ""},
	"config_db-s6000-full":                            {"Ethernet4", "36 ports, mtu 9100, cable 5, pfc 3-4, queues 1 6; 3: true 15 1048576-2097152 5% 55120", "obsolete field members"},
	"config_db-vs-voq":                                {"Ethernet4", "33 ports, mtu 9100, cable 300, pfc 3-4, queues 1 6; 3: true 15 1048576-2097152 5% unknown", "buffermgrd made no lossless group"},
	"config_db-z9264-bracket-refs":                    {"Ethernet4", "66 ports, mtu 9100, cable unknown, pfc 3-4, queues 1 6; 3: true 15 1048576-2097152 5% 177632", "no gNMI write"},
	"config_db-z9264-plain-refs":                      {"Ethernet4", "66 ports, mtu 9100, cable unknown, pfc 3-4, queues 1 6; 3: true 15 1048576-2097152 5% 177632", "obsolete field mode"},
	"qos-arista7050-t0-storage-backend":               {"*", "1 ports, mtu unknown, cable unknown, pfc none, PCP 0 in queue 1", ""},
	"qos-arista7050cx3-dualtor":                       {"Ethernet4", "32 ports, mtu unknown, cable unknown, pfc 3-4, queues 1 7; 3: true 15 1048576-2097152 5% unknown", ""},
	"qos-arista7060x6":                                {"Ethernet4", "130 ports, mtu unknown, cable unknown, pfc 3-4, queues 0 0; 3: true 20 131072-262144 5% unknown", ""},
	"qos-arista7800r3a-36dm2-d36-lc":                  {"Ethernet0", "18 ports, mtu unknown, cable unknown, pfc 3-4, queues 1 6; 3: true 15 2000000-10000000 5% unknown", "VOQ chassis"},
	"qos-dell9332":                                    {"Ethernet0", "32 ports, mtu unknown, cable unknown, pfc 3-4, queues 1 6; 3: true 1 1048576-2097152 5% unknown", ""},
	"qos-inventec-d7054":                              {"Ethernet4", "54 ports, mtu unknown, cable unknown, pfc 3-4, queues 0 0; 3: true 25 104000-312000 100% unknown", "joins several ports"},
	"qos-mellanox4600c-c64-remap-disabled":            {"Ethernet4", "28 ports, mtu unknown, cable unknown, pfc 3-4, queues 1 6; 3: true 15 2000000-10000000 5% unknown", ""},
	"redis-sn4700-dynamic-buffers":                    {"Ethernet0", "98 ports, mtu 9100, cable 300, pfc none", "cannot create the PFC_WD table"},
}

func summary(s *qos.State, name string) string {
	p := s.Port(name)
	text := fmt.Sprintf("%d ports, mtu %s, cable %s", len(s.Ports), p.MTU, p.Cable)
	if p.Classes != nil {
		text += ", pfc " + p.PFC().String()
	}
	switch p.Trust {
	case qos.TrustPCP:
		text += fmt.Sprint(", PCP 0 in queue ", p.ByPCP(0).Queue)
	case qos.TrustDSCP:
		c := p.ByDSCP(3)
		text += fmt.Sprintf(", queues %d %d; %d: %t %s %s-%s %s%% %s", p.ByDSCP(26).Queue, p.ByDSCP(48).Queue,
			c.Queue, c.Lossless, c.Weight, c.ECN.MinBytes, c.ECN.MaxBytes, c.ECN.Probability, c.Buffer.Headroom)
	}
	return text
}

func TestCapturedConfigurations(t *testing.T) {
	for _, file := range testenv.Must(os.ReadDir(testenv.Captures(t, "sonic", "config"))) {
		t.Run(file.Name(), func(t *testing.T) {
			t.Parallel()
			want, ok := captured[strings.TrimSuffix(file.Name(), ".json")]
			if !ok {
				t.Fatal("it is not in the table")
			}
			data := testenv.Capture(t, "sonic", "config", file.Name())
			if got := summary(parse(testenv.Must(decode(string(data)))), want.port); got != want.values {
				t.Errorf("got  %s\nwant %s", got, want.values)
			}

			r, _, _ := start(t, sim.Setup{Config: data})
			in, _ := conformance.Reference(device.Switch, r.Ports()[1:3])
			_, err := r.RoundTrip(in)
			if want.refusal != "" {
				wantError(t, err, want.refusal)
				if err == nil || !strings.Contains(err.Error(), whenRefused) {
					return
				}
				in.Knobs = direct
				_, err = r.RoundTrip(in)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestCapturedDumpOfAllDatabases(t *testing.T) {
	data := testenv.Must(io.ReadAll(testenv.Must(gzip.NewReader(bytes.NewReader(testenv.Capture(t, "sonic", "state", "db_dump-z9100.json.gz"))))))
	s := parse(testenv.Must(decode(string(data))))
	if len(s.Ports) != 32 || s.Model != "Force10-Z9100-C32" || !s.Port("Ethernet28").Flags.Has(qos.Shutdown) || s.Port("Ethernet28").Speed != 100000 {
		t.Errorf("got %d ports of %s, %+v", len(s.Ports), s.Model, s.Port("Ethernet28"))
	}
}

func TestCapturedCounters(t *testing.T) {
	read := func(name string) (entries map[string]entry) {
		if err := json.Unmarshal(testenv.Capture(t, "sonic", "state", name), &entries); err != nil {
			t.Fatal(err)
		}
		return entries
	}
	seen := readings{
		ports:      map[string]entry{"Ethernet4": {"alias": "Ethernet68"}},
		neighbours: map[string]entry{"Ethernet4": read("appl_db-lldp-mock.json")["LLDP_ENTRY_TABLE:Ethernet0"]},
		queue:      read("COUNTERS_Ethernet68_Queues.json"), watchdog: read("COUNTERS_Ethernet68_Pfcwd.json"),
	}.observation()
	p := seen.Port("Ethernet4")
	if !p.Get(qos.QueueWatermark, 1).Is(64) || p.Get(qos.QueueDrops, 0).Set || !p.Get(qos.QueueWatchdog, 3).Is(0) || p.Up.Set ||
		p.Neighbours[0] != (qos.Neighbour{System: "switch13", Port: "Ethernet1", Chassis: "00:11:22:33:44:55"}) {
		t.Errorf("got %+v", p)
	}
}

func TestDetectClaimsOnlyItsOwn(t *testing.T) {
	root := testenv.Captures(t)
	err := filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error {
		if err != nil || !e.Type().IsRegular() {
			return err
		}
		name := filepath.ToSlash(testenv.Must(filepath.Rel(root, path)))
		config := strings.HasPrefix(name, "sonic/config/")
		if config || !strings.Contains(name, "sonic/") && testenv.Must(e.Info()).Size() < 200_000 {
			if score := detect(device.File{Name: name, Data: testenv.Must(os.ReadFile(path))}); score > 0 != config {
				t.Errorf("%s scores %d", name, score)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
