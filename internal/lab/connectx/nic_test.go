package connectx

import (
	"slices"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestNICBehaviour(t *testing.T) {
	const ecn, class = "/sys/class/net/IF/ecn/roce_np/", "/sys/class/infiniband/mlx5_0/tc/1/traffic_class"
	for _, c := range []struct{ name, variant, script, want string }{
		{"forced class", "doca", "cat " + class + "; echo 0 >" + class + "; cat " + class + "; echo -1 >" + class + "; cat " + class, "Global tclass=0\n"},
		{"CNP DSCP is cut", "doca", "echo 106 >" + ecn + "cnp_dscp; cat " + debugfs + "/mlx5/*/cc_params/np_cnp_dscp", "42\n"},
		{"refused ToS exits 0", "doca", "cma_roce_tos -t 300", "0\n"},
		{"long cable is ignored", "inbox", "dcb pfc set dev IF delay 1000; dcb -j pfc show dev IF delay", `{"delay":7}` + "\n"},
		{"cable alone clears PFC", "doca", "mlnx_qos -i IF -f 0,0,0,1,0,0,0,0 >/dev/null; mlnx_qos -i IF --cable_len 9 | grep -c 'enabled.*1' || true", "0\n"},
		{"mlnx_qos is not atomic", "doca", "mlnx_qos -i IF --trust dscp -s ets || mlnx_qos -i IF | grep trust", "tsa list must have 8 items\nPriority trust state: dscp\n"},
		{"pause clears PFC", "inbox", "dcb pfc set dev IF prio-pfc 3:on; ethtool -S IF | grep -c rx_prio3_pause:; ethtool -A IF rx on; ethtool -S IF | grep -c prio3_pause || true", "1\n0\n"},
		{"dcb merges weights", "inbox", "dcb ets set dev IF prio-tc 0:0 2>&1 || true", "Bandwidth percentages in tc-bw sum to 800%, expected 0%\n"},
		{"APP table", "inbox", "dcb -j app show dev IF; dcb app replace dev IF dscp-prio 26:3; dcb -j app show dev IF", "{}\n" + `{"dscp_prio":[[26,3," "]]}` + "\n"},
		{"unused GID", "inbox", "cat /sys/class/infiniband/rocep3s0f0/ports/1/gid_attrs/types/[34] || echo failed", "RoCE v2\nfailed\n"},
		{"inbox lacks DOCA", "inbox", "command -v mlnx_qos || [ -e " + ecn + " ] || echo neither", "neither\n"},
		{"lockdown", "lockdown", "cat " + debugfs + "/mlx5/*/cc_params/rp_gd 2>&1 | cut -d: -f5; mlxconfig -d 03:00.0 q || true", " Operation not permitted\n-E- Failed to open the device\n"},
		{"firmware waits for a boot", "doca", "mlxconfig -y -d mlx5_0 s CNP_DSCP_P1=4 >/dev/null; mlxconfig -d mlx5_0 -e q | grep CNP_DSCP | tr -s ' '", "* CNP_DSCP_P1 48 48 4 \n"},
		{"PPCC", "doca", "mlxreg -d 03:00.0 -y --get --op cmd_type=3 --reg_name PPCC --indexes local_port=1,pnat=0,lp_msb=0,algo_slot=15,algo_param_index=0 | grep ^value | tr -s ' '", "value | 0x00000001\n"},
	} {
		testenv.Is(t, c.name, start(t, sim.Setup{Variant: c.variant, Ports: 1}).sudo(c.script), c.want)
	}
}

func TestOnlyANewPFCVectorFlaps(t *testing.T) {
	r := start(t, sim.Setup{State: sim.Compliant})
	r.sudo("dcb pfc set dev IF prio-pfc all:off 3:on")
	testenv.Is(t, "same vector", len(r.bench.TakeHits()), 0)
	r.sudo("dcb pfc set dev IF prio-pfc 4:on")
	hits := r.bench.TakeHits()
	if len(hits) != 1 || hits[0].Kind != sim.Flap || !slices.Equal(hits[0].Ports, []string{port0}) {
		t.Errorf("new vector: %v", hits)
	}
}

func TestDeletedDSCPGoesToPriorityZero(t *testing.T) {
	r := start(t, sim.Setup{State: sim.Compliant})
	r.sudo("mlnx_qos -i IF --trust pcp; mlnx_qos -i IF --dscp2prio set,26,3")
	r.model(func(m sim.HostModel) {
		testenv.Is(t, "data", m.Ingress(port0, sim.Marking{DSCP: 26}).Pauses, 3)
		testenv.Is(t, "CNP", m.Ingress(port0, sim.Marking{DSCP: 48}).Class, 0)
	})
}

func TestSender(t *testing.T) {
	r := start(t, sim.Setup{Ports: 1})
	for _, c := range []struct {
		script string
		dscp   int
		v2     bool
	}{
		{"cma_roce_tos -t 106", 0, true},
		{`printf '#NCCL_IB_TC=8\n NCCL_IB_TC=16\nNCCL_IB_TC=96\nNCCL_IB_TC=106\n' >/etc/nccl.conf`, 24, true},
		{"echo 41 >/sys/class/infiniband/mlx5_0/tc/1/traffic_class", 10, true},
		{"echo NCCL_IB_GID_INDEX=2 >/etc/nccl.conf", 10, false},
		{"echo NCCL_IB_GID_INDEX=3 >/etc/nccl.conf", 10, true},
		{"echo NCCL_IB_HCA=^mlx5 >/etc/nccl.conf", 10, false},
	} {
		r.sudo(c.script)
		s, _ := r.job()
		testenv.Is(t, c.script, s.DSCP, c.dscp)
		testenv.Is(t, c.script, s.RoCEv2, c.v2)
	}
}

func TestBondsCountersAndNeighbours(t *testing.T) {
	r := start(t, sim.Setup{Ports: 2, Bonds: []sim.Bond{{ID: 1, Members: []string{port0, "ens2f0np0"}}}})
	r.bench.Set("ens2f0np0", sim.Link{Up: true, Speed: 100}, sim.Counters{RDMA: sim.RDMACounters{NPSent: 2}})
	r.bench.Set(port0, sim.Link{Up: true, Speed: 100, Peer: "leaf1", PeerPort: "swp1"}, sim.Counters{RDMA: sim.RDMACounters{NPSent: 3}})
	testenv.Is(t, "bond", r.sudo("cd /sys/class; cat infiniband/*/ports/1/hw_counters/np_cnp_sent; ip link set bond1 mtu 4200; cat net/IF/mtu net/IF/master/speed"), "5\n4200\n200\n")
	testenv.Is(t, "LLDP", r.sudo(`lldpctl -f json0 | grep -oE 'leaf1|swp1'; lldpctl -f json ens2f0np0`), "leaf1\nswp1\n{\"lldp\":{}}\n")
}

func TestCaptures(t *testing.T) {
	capture := func(name string) (text string) {
		for line := range strings.Lines(string(testenv.Capture(t, "hosts", name))) {
			if !strings.HasPrefix(line, "###") {
				text += line
			}
		}
		return strings.ReplaceAll(text, "ens64f0np0", port0)
	}
	r := start(t, sim.Setup{})
	for _, c := range [][2]string{
		{"cx5-inbox/dcb-pfc-default.txt", "dcb pfc show dev IF"},
		{"cx5-doca/mlnx_qos-default.txt", "mlnx_qos -i IF"},
		{"cx5-doca/rdma_statistic.txt", "rdma statistic show link mlx5_0/1"},
		{"cx5-inbox/dcb-app-dscp-af31.txt", "dcb app add dev IF dscp-prio 26:3; dcb app show dev IF; dcb app flush dev IF"},
		{"cx5-doca/mlnx_qos-dscp-pfc.txt", "mlnx_qos -i IF --trust dscp -f 0,0,0,1,0,0,0,0 >/dev/null; mlnx_qos -i IF --dscp2prio set,26,3"},
		{"cx5-inbox/ethtool-a-pfc-on.txt", "ethtool -a IF"},
		{"cx5-doca/mlnx_qos-ets-bad.txt", "mlnx_qos -i IF --tsa ets,ets,ets,ets,ets,ets,ets,ets --tcbw 10,10,10,10,10,10,10,10 || true"},
		{"cx5-doca/mlnx_qos-ets.txt", "mlnx_qos -i IF --tsa ets,ets,ets,ets,ets,ets,strict,ets --tcbw 10,5,5,60,5,5,0,10"},
	} {
		testenv.Is(t, c[0], r.sudo(c[1]), capture(c[0]))
	}
	for name, show := range map[string]string{
		"cx5-doca/mlnx_qos-default.txt": "mlnx_qos -i IF", "cx5-doca/mlnx_qos-dscp-pfc.txt": "mlnx_qos -i IF", "cx5-doca/mlnx_qos-ets.txt": "mlnx_qos -i IF",
		"cx5-inbox/dcb-pfc-default.txt": "dcb pfc show dev IF", "cx5-inbox/dcb-app-dscp-af31.txt": "dcb app show dev IF",
	} {
		testenv.Is(t, "loaded "+name, start(t, sim.Setup{Config: []byte(capture(name))}).sudo(show), capture(name))
	}
	old := start(t, sim.Setup{Config: []byte(capture("mlnx_qos-2018.txt") + "NCCL_IB_TC=106\n")})
	_, in := old.job()
	testenv.Is(t, "the 2018 layout", in.Pauses, 3)
}
