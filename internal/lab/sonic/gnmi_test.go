package sonic

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc/metadata"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

const (
	accepted = "OK: "
	rebound  = "QUEUE/Ethernet0|3/scheduler"
	rebind   = rebound + `="scheduler.0"`
)

func TestGetByRelease(t *testing.T) {
	const root = "CONFIG_DB/localhost/"
	for variant, cases := range map[string][][2]string{
		"202511": {
			{root + "PORT_QOS_MAP/Ethernet0/pfc_enable", `"3,4"`},
			{root + "QUEUE/Ethernet0|9", "{}"},
			{root + "QUEUE/Ethernet0|0/wred_profile", "NotFound"},
			{root + "DOT1P_TO_TC_MAP", "NotFound: Failed to find"},
			{root + "BUFFER", "{}"},
			{root, `"Loopback0":{}`},
			{"CONFIG_DB/QUEUE", "NotFound"},
			{"CONFIG_DB LOOPBACK_INTERFACE/Loopback0", `{"NULL":"NULL"}`},
			{"OTHERS osversion/build", `"SONiC.202511.`},
			{"ASIC_DB ASIC_STATE:SAI_OBJECT_TYPE_WRED", `"SAI_WRED_ATTR_GREEN_MIN_THRESHOLD":"1048576"`},
			{"ASIC_DB/localhost/ASIC_STATE", `"SAI_PORT_ATTR_PRIORITY_FLOW_CONTROL":"24"`},
		},
		"202311":  {{"CONFIG_DB/PORT/Ethernet0/mtu", `"9100"`}, {root + "PORT", "NotFound"}},
		"202605":  {{root + "QUEUE/Ethernet0|9", "NotFound: No valid entry"}, {root + "BUFFER", "no notification"}},
		"dynamic": {{root + "BUFFER_PG/Ethernet0|3-4", `"NULL"`}, {"APPL_DB BUFFER_PG_TABLE/Ethernet0:3-4", "pg_lossless_400000_5m_profile"}},
	} {
		r := start(t, sim.Setup{Variant: variant})
		for _, c := range cases {
			t.Run(variant+" "+c[0], func(t *testing.T) { has(t, r.get(c[0]), c[1]) })
		}
	}
}

func TestBadRequests(t *testing.T) {
	r := start(t, sim.Setup{})
	paths := []*gnmi.Path{pathOf(r.root + "PORT")}
	_, err := r.client.Get(r.ctx(), &gnmi.GetRequest{Path: paths})
	has(t, outcome(err), "NotFound")
	_, err = r.client.Capabilities(t.Context(), &gnmi.CapabilityRequest{})
	has(t, outcome(err), "Unauthenticated")
	_, err = r.client.Set(r.ctx(), &gnmi.SetRequest{Delete: []*gnmi.Path{{Elem: paths[0].GetElem()}}})
	has(t, outcome(err), "Unimplemented: Translib write is disabled")
	r.user = sim.ReadOnlyUsername
	has(t, r.set(rebind), "Unknown: auditor does not have write access")
}

func TestOperationalState(t *testing.T) {
	r := start(t, sim.Setup{Bonds: []sim.Bond{{ID: 7, Members: []string{"Ethernet8", "Ethernet12"}}}})
	var c sim.Counters
	c.Prio[3].RxPause, c.Queue[3].Marks, c.Queue[3].Watchdog = 41, 42, 43
	r.bench.Set("Ethernet0", sim.Link{Up: true, Peer: "spine1"}, c)
	r.bench.Set("Ethernet8", sim.Link{}, sim.Counters{})
	has(t, r.get("COUNTERS_DB COUNTERS/Ethernet*/SAI_PORT_STAT_PFC_3_RX_PKTS"), `"etp1":{"SAI_PORT_STAT_PFC_3_RX_PKTS":"41"}`)
	has(t, r.get("COUNTERS_DB COUNTERS/Ethernet0/Queues"), `ECN_MARKED_PACKETS":"42"`)
	has(t, r.get("COUNTERS_DB COUNTERS/Ethernet0/Pfcwd"), `DEADLOCK_DETECTED":"43"`)
	has(t, r.get("COUNTERS_DB/localhost/COUNTERS_PORT_NAME_MAP"), `"Ethernet0":"oid:0x1000000000002"`)
	has(t, r.get("COUNTERS_DB/localhost/COUNTERS/oid:0x1000000000002"), `PFC_3_RX_PKTS":"41"`)
	has(t, r.get("APPL_DB/localhost/LLDP_ENTRY_TABLE/Ethernet0"), `"lldp_rem_sys_name":"spine1"`)
	has(t, r.get("APPL_DB LAG_MEMBER_TABLE/PortChannel7/Ethernet8"), "disabled")
	has(t, r.get("STATE_DB NEIGH_STATE_TABLE/10.0.0.1"), "Established")
	has(t, r.get("STATE_DB NEIGH_STATE_TABLE/10.0.0.3"), "Active")
}

func TestSetOutcomes(t *testing.T) {
	const terse, illegal = "Unknown: Error: Failed to apply patch on the following scopes:", "table is illegal"
	const newWRED, retune = `WRED_PROFILE/NEW={"ecn":"ecn_all"}`, `WRED_PROFILE/AZURE_LOSSLESS/green_min_threshold="150000"`
	for _, c := range []struct{ variant, edit, want string }{
		{"202511", newWRED, accepted},
		{"202411", newWRED, terse},
		{"202311", newWRED, illegal},
		{"202411", retune, accepted},
		{"unlisted", `PFC_WD/Ethernet0/detection_time="400"`, terse},
		{"unlisted", retune, accepted},
		{"202311", "PFC_WD/GLOBAL", "remove is illegal on field"},
		{"202311", `PFC_WD/Ethernet0/detection_time="100"`, "invalid config"},
		{"202311", `BUFFER_POOL/egress_lossy_pool/size="100"`, accepted},
		{"202511", `BUFFER_POOL/egress_lossy_pool/size="100"`, terse},
		{"202511", `DOT1P_TO_TC_MAP/M={"3":"3"}`, accepted},
		{"202411", `DOT1P_TO_TC_MAP/M={"3":"3"}`, terse},
		{"202311", "TACPLUS/global", "will result in empty tables"},
		{"202511", "SCHEDULER/absent", accepted},
		{"202511", "SCHEDULER/scheduler.1", terse},
		{"202311", `!SCHEDULER/new={"type":"STRICT"}`, accepted},
		{"202411", `!SCHEDULER/new={"type":"STRICT"}`, "non-existent"},
		{"202511", `SCHEDULER/scheduler.1/weight=60`, "Invalid field"},
		{"202511", `PORT_QOS_MAP/Ethernet0/pfc_enable="3-4"`, terse},
		{"202511", `INTERFACE/Ethernet0|192.0.2.0~131={}`, accepted},
		{"202511", `INTERFACE/Ethernet0|192.0.2.0/31={}`, "Unknown"},
	} {
		t.Run(c.variant+" "+c.edit, func(t *testing.T) {
			r := start(t, sim.Setup{Variant: c.variant})
			before := r.Dump(false)
			has(t, r.set(c.edit), c.want)
			if c.want != accepted {
				testenv.Is(t, "unchanged", r.Dump(false) == before, true)
			}
		})
	}
}

func TestSetTraps(t *testing.T) {
	r := start(t, sim.Setup{})
	r.mustRun("sonic-db-cli CONFIG_DB hset 'PORT|Ethernet4' description theirs")
	has(t, r.set(`SCHEDULER/scheduler.1={"type":"STRICT"}`), accepted)
	has(t, r.set("", `={"SCHEDULER":{"only":{"type":"WRR"}}}`), accepted) // applies nothing
	testenv.Is(t, "update does not merge", r.get(r.root+"SCHEDULER/scheduler.1"), `{"type":"STRICT"}`)
	has(t, r.Dump(true), "theirs")
	has(t, r.set("PFC_WD"), accepted)
	has(t, r.set(`PFC_WD={"Ethernet0":{"action":"drop"}}`), "Unknown")
	testenv.Is(t, "disruptions", len(r.bench.TakeHits()), 0)
	has(t, r.set(`PORT_QOS_MAP/Ethernet4/pfc_enable="3"`), accepted)
	testenv.Is(t, "disruptions", fmt.Sprint(r.bench.TakeHits()), "[{flap [Ethernet4]}]")
	r.mustRun("sonic-db-cli CONFIG_DB hset 'QUEUE|Ethernet4,Ethernet8|7' scheduler scheduler.0")
	has(t, r.set(`DSCP_TO_TC_MAP/AZURE/26="3"`), "Unknown") // an unrelated bad entry blocks it
}

func TestFaultAtEachStage(t *testing.T) {
	// The stages: start, port down, the queue, port up.
	for _, kind := range []sim.FaultKind{sim.Refuse, sim.Drop, sim.LoseReply, sim.Late, sim.RebootFault} {
		for skip := range 4 {
			t.Run(fmt.Sprint(kind, skip), func(t *testing.T) {
				r, s := start(t, sim.Setup{}), &server{}
				r.Arm(sim.Fault{Kind: kind, Skip: skip, Delay: time.Hour})
				r.device(func(d *device) { s.d = d })
				// Called without a socket, so that it has returned before the timers are run.
				_, err := s.Set(metadata.NewIncomingContext(t.Context(), r.login()), r.request(rebind))
				has(t, outcome(err), map[bool]string{true: sim.RefusalWords, false: "Unavailable"}[kind == sim.Refuse])
				r.Expire()
				stops, finishes := kind == sim.Refuse || kind == sim.Drop, kind == sim.LoseReply || kind == sim.Late
				_, out := r.meets("Ethernet0", 3)
				testenv.Is(t, "left down", !out.Up, stops && skip >= 2)
				testenv.Is(t, "changed", r.get(r.root+rebound) == `"scheduler.0"`, finishes || (stops && skip == 3))
				r.device(func(d *device) { testenv.Is(t, "saved", d.savedRebind(), finishes) })
			})
		}
	}
}

func (d *device) savedRebind() bool {
	return d.saved["QUEUE"]["Ethernet0|3"]["scheduler"] == "scheduler.0"
}

// watcher tells when the rebound queue has been saved.
type watcher struct {
	*sim.Bench
	saved func()
}

func (w watcher) Changed(_ string, m sim.Model) {
	if m.(*device).savedRebind() {
		w.saved()
	}
}

func TestCancelledSetRunsOnBehindItsCheckpoint(t *testing.T) {
	r, stages := start(t, sim.Setup{}), 0
	resume, saved := make(chan struct{}), make(chan struct{})
	ctx, cancel := context.WithCancel(r.ctx())
	defer cancel()
	r.device(func(d *device) {
		d.yield = func() {
			if stages++; stages == 3 { // the port is down and the queue written
				cancel()
				<-resume
			}
		}
		r.Options.Wire = watcher{r.bench, sync.OnceFunc(func() { close(saved) })}
	})
	_, err := r.client.Set(ctx, r.request(rebind))
	has(t, outcome(err), "Canceled")
	testenv.Is(t, "by origin", r.get(r.root+rebound), `"scheduler.1"`)
	testenv.Is(t, "by target", r.get("CONFIG_DB "+rebound), "scheduler.0")
	testenv.Is(t, "port", r.get("APPL_DB PORT_TABLE/Ethernet0/oper_status"), "down")
	close(resume)
	<-saved
	testenv.Is(t, "afterwards", r.get(r.root+rebound), `"scheduler.0"`)
	testenv.Is(t, "port afterwards", r.get("APPL_DB PORT_TABLE/Ethernet0/oper_status"), "up")
}

func TestGNMICLI(t *testing.T) {
	tool, r, ca := testenv.Tool(t, "gnmi_cli"), start(t, sim.Setup{}), filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, []byte(r.Options.Keys.CertificatePEM), 0o600); err != nil {
		t.Fatal(err)
	}
	cli := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), tool, append(args, "-address", r.Endpoints.Address, "-ca_crt", ca, "-with_user_pass", "-logtostderr")...)
		cmd.Env = []string{"GNMI_USER=" + sim.Username, "GNMI_PASS=" + r.Options.Keys.Password}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("gnmi_cli %v: %v\n%s", args, err, out)
		}
		return string(out)
	}
	const path = `path {origin: "sonic-db" elem {name: "CONFIG_DB"} elem {name: "localhost"} elem {name: "SCHEDULER"} elem {name: "scheduler.1"} elem {name: "weight"}}`
	has(t, cli("-capabilities"), "sonic-db")
	has(t, cli("-set", "-proto", `update {`+path+` val {json_ietf_val: "\"61\""}}`), "UPDATE")
	has(t, cli("-get", "-proto", path+" encoding: JSON_IETF"), `\"61\"`)
	has(t, r.Dump(true), `"weight": "61"`)
}
