package connectx

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func refused(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

func pasted(text string) device.File { return device.File{Name: "paste.txt", Data: []byte(text)} }

func parse(t *testing.T, files ...device.File) qos.State {
	t.Helper()
	c, err := Spec().Decode(files)
	testenv.OK(t, err)
	for _, f := range files {
		if detect(f) == 0 {
			t.Errorf("%s is not detected", f.Name)
		}
	}
	s, err := Spec().Parse(c)
	testenv.OK(t, err)
	return s
}

func onlyPort(t *testing.T, s qos.State) qos.Port {
	t.Helper()
	if len(s.Ports) != 1 {
		t.Fatalf("got the ports %+v, want one", s.Ports)
	}
	return s.Ports[0]
}

const awkwardStatus = `admin@gpu1:~$ sudo mlnx_qos -i rail0
****** WARNING: lldpad service is running and may overwrite your settings ******

Buffers commands are not supported on your system
DCBX mode: Firmware controlled
Priority trust state: dscp
dscp2prio mapping:
	prio:3 dscp:31,30,29,28,27,26,25,24,
	prio:3 dscp:08,09,
	prio:6 dscp:48,
default priority:
Receive buffer size (bytes): 20016,0,0,0,0,0,0,0,total_size=1027728
Cable len: 30
PFC configuration:
	priority    0   1   2   3   4   5   6   7
	enabled     0   0   0   1   0   0   0   0
	buffer      0   0   0   1   1   0   0   0
tc: 0 ratelimit: 10.0 Gbps, tsa: ets, bw: 20%
	 priority:  0
	 priority:  1
	 priority:  2
	 priority:  4
	 priority:  5
	 priority:  7
tc: 5 ratelimit: unlimited, tsa: ets, bw: 60%
	 priority:  3
tc: 7 ratelimit: unlimited, tsa: strict
	 priority:  6
`

func TestMlnxQoSForms(t *testing.T) {
	s := parse(t, pasted(awkwardStatus))
	port := onlyPort(t, s)
	testenv.Equal(t, port.Name, "rail0")
	testenv.Equal(t, s.Host.LLDPad, qos.Some(true))
	testenv.Equal(t, port.Treatment, qos.Treatment{Trust: qos.TrustDSCP, SendsPause: 8, ObeysPause: 8, Cable: qos.Some(30), DCBX: qos.DCBX{Willing: true, Offered: 8}})
	testenv.Equal(t, port.ByDSCP(8).DSCP.String(), "8-9,24-31")
	testenv.Equal(t, port.ByDSCP(26).Queue, 5)
	testenv.Equal(t, port.Share(port.ByDSCP(26)), qos.Some(75))
	testenv.Equal(t, port.ByDSCP(46).Priority, qos.Some(0))
	testenv.Equal(t, len(s.Faults), 1)
	testenv.Equal(t, s.Faults[0].Rule, qos.RuleNodropChain)

	two := parse(t, pasted(awkwardStatus+strings.NewReplacer("rail0", "rail1", "Cable len: 30", "Cable len: 9").Replace(awkwardStatus)))
	testenv.Equal(t, []qos.Opt[int]{two.Port("rail0").Cable, two.Port("rail1").Cable}, []qos.Opt[int]{qos.Some(30), qos.Some(9)})
}

const dcbText = `# dcb pfc show dev eth2
pfc-cap 8 macsec-bypass off delay 12
prio-pfc 0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off
# dcb ets show dev eth2
willing off ets-cap 8 cbs off
tc-bw 0:30 1:0 2:0 3:70 4:0 5:0 6:100 7:0
pg-bw 0:0 1:0 2:0 3:0 4:0 5:0 6:0 7:0
tc-tsa 0:ets 1:ets 2:ets 3:ets 4:ets 5:ets 6:strict 7:ets
prio-tc 0:0 1:1 2:2 3:3 4:4 5:5 6:6 7:7
reco-tc-bw 0:0 1:0 2:0 3:0 4:0 5:0 6:0 7:0
reco-prio-tc 0:0 1:0 2:0 3:0 4:0 5:0 6:0 7:0
# dcb app show dev eth2
dscp-prio AF31:3 CS6:6
# dcb dcbx show dev eth2
host cee ieee
`

const dcbJSONText = `# dcb -j pfc show dev eth2
{"pfc_cap":8,"macsec_bypass":false,"delay":12,"prio_pfc":[false,false,false,true,false,false,false,false]}
# dcb -j -p ets show dev eth2
{
    "tc_bw": [30,0,0,70,0,0,100,0],
    "tc_tsa": ["ets","ets","ets","ets","ets","ets","strict","ets"],
    "prio_tc": [0,1,2,3,4,5,6,7]
}
# dcb -j app show dev eth2
{"dscp_prio":[[26,3," "],[48,6," "]]}
# dcb -j dcbx show dev eth2
{"host":true,"ieee":true}
`

func TestDCBTextAndJSONAgree(t *testing.T) {
	s := parse(t, pasted(dcbText))
	testenv.Equal(t, parse(t, pasted(dcbJSONText)), s)
	in, _ := conformance.Reference(device.Host, []string{"eth2"})
	testenv.Equal(t, len(qos.Unmet(&s, in)), 0)
	testenv.Equal(t, s.Port("eth2").ByDSCP(26).Weight, qos.Some(70))
	testenv.Equal(t, s.Port("eth2").Cable, qos.Some(12))
}

func TestPartOfTheOutputLeavesTheRestUnknown(t *testing.T) {
	in, _ := conformance.Reference(device.Host, []string{anyPort})
	s := parse(t, pasted("dscp-prio 26:3\n"))
	gaps := qos.Unmet(&s, in)
	if len(gaps) != 1 || gaps[0].Rule != qos.RuleCNPDSCPMap {
		t.Errorf("got %v, want only the missing CNP entry", gaps)
	}
	cut, _, _ := strings.Cut(awkwardStatus, "tc: 5")
	testenv.Equal(t, onlyPort(t, parse(t, pasted(cut))).NIC.Unread, []qos.Topic{qos.TopicQueue})
}

func TestDamagedInput(t *testing.T) {
	for text, words := range map[string]string{
		"hostname leaf1\n":                   "holds no output of",
		"\tenabled 0 0 0 1\n":                "damaged row",
		"prio:9 dscp:01,\n":                  "damaged row",
		"prio-pfc 0:off 1:on\n":              "PFC list",
		"dscp-prio 64:3\n":                   "DSCP table",
		replyStart + "root yes\n":            "cut short",
		"kind: NicDevice\nspec: [\n":         "not a valid manifest",
		"-E- Failed to open the device\n":    "Failed to open",
		fmt.Sprintf(templateText, `"0,0,1"`): "eight PFC flags",
	} {
		_, err := Spec().Decode([]device.File{pasted(text)})
		refused(t, err, words)
	}
}

func TestGIDsInsideAPod(t *testing.T) {
	port := onlyPort(t, parse(t, pasted(`DEV	PORT	INDEX	GID					IPv4  		VER	DEV
mlx5_9	1	1	fe80:0000:0000:0000:0000:00ff:fe00:0001			v2
mlx5_9	1	7	0000:0000:0000:0000:0000:ffff:c000:0205	192.0.2.5  	v2	net1
mlx5_9	1	9	0000:0000:0000:0000:0000:ffff:c000:0285	192.0.2.133  	v1	net1.20
`)))
	testenv.Equal(t, port.Name, "net1")
	testenv.Equal(t, port.NIC.GIDs, []qos.GID{
		{Index: 1, Version: 2, Addr: netip.MustParseAddr("fe80::ff:fe00:1")},
		{Index: 7, Version: 2, Addr: netip.MustParseAddr("192.0.2.5"), Netdev: "net1"},
		{Index: 9, Version: 1, Addr: netip.MustParseAddr("192.0.2.133"), Netdev: "net1.20"},
	})
}

func TestNCCLConf(t *testing.T) {
	s := parse(t, device.File{Name: "etc/nccl.conf", Data: []byte("#NCCL_IB_TC=1\nexport NCCL_IB_TIMEOUT=22\nNCCL_IB_TC=96\nNCCL_IB_TC=106\nNCCL_IB_HCA==mlx5_1\nNCCL_NET_API_KEY=hush\n")})
	testenv.Equal(t, s.Host.NCCL, map[qos.EnvName]string{"NCCL_IB_TC": "96", "NCCL_IB_HCA": "=mlx5_1"})
	testenv.Equal(t, len(s.Assumed), 1)
}

func TestNCCLVariablesOfAJob(t *testing.T) {
	want := map[qos.EnvName]string{"NCCL_IB_TC": "106", "NCCL_IB_HCA": "=mlx5_1"}
	for _, text := range []string{
		"export NCCL_IB_HCA==mlx5_1 NCCL_IB_TC='106' # NCCL_IB_TC=1\n# export NCCL_IB_TC=2\n",
		"NCCL_IB_HCA==mlx5_1 NCCL_IB_TC=106 NCCL_API_KEY=hush python train.py\n",
		"export NCCL_IB_TC=41\nmpirun -x NCCL_IB_TC=106 \\\n\t-x NCCL_IB_HCA==mlx5_1 ./test\n",
		"root@gpu1:~# docker run -e NCCL_IB_TC=106 --env=NCCL_IB_HCA==mlx5_1 image\n",
		"NCCL_IB_TC=${TC:-106}\nNCCL_IB_HCA=\"=mlx5_1\"\nexport NCCL_IB_GID_INDEX=$(find_gid)\n",
		"env:\n  - name: NCCL_IB_TC\n    value: \"106\"\n  - name: NCCL_IB_HCA\n    value: =mlx5_1\n  - name: OTHER\n    value: x\n",
	} {
		s := parse(t, pasted(text))
		testenv.Equal(t, s.Host.Job.Env, want)
		testenv.Equal(t, s.Host.NCCL == nil && detect(pasted(text)) > 0, true)
	}
}

func TestSingleValuesInALog(t *testing.T) {
	const values = `$ sudo cma_roce_tos -d mlx5_2
41
$ cma_roce_mode -d mlx5_2 -p 1
IB/RoCE v1
$ cat /sys/class/infiniband/mlx5_2/tc/1/traffic_class
Global tclass=160
$ cat /sys/class/net/rail0/ecn/roce_np/cnp_dscp
4
$ grep -r . /sys/class/net/rail0/ecn
/sys/class/net/rail0/ecn/roce_np/enable/3:0
/sys/class/net/rail0/ecn/roce_rp/enable/3:1
$ cat /sys/class/net/rail0/ecn/roce_np/cnp_802p_prio
cat: Permission denied
$ ip link
1: lo: <LOOPBACK,UP,LOWER_UP> mtu 65536 qdisc noqueue
2: rail0: <BROADCAST,UP,LOWER_UP> mtu 1500 qdisc mq
`
	for _, link := range []string{"", "mlx5_2 port 1 ==> rail0 (Up)\n"} {
		port := onlyPort(t, parse(t, pasted(awkwardStatus+values+link)))
		n := port.NIC
		testenv.Equal(t, []qos.Opt[int]{n.CMToS, n.CMVersion, n.ForcedToS, n.CNPDSCP, n.CNPPriority, port.MTU},
			[]qos.Opt[int]{qos.Some(41), qos.Some(1), qos.Some(160), qos.Some(4), {}, qos.Some(1500)})
		testenv.Equal(t, []qos.Opt[qos.PrioSet]{n.NP, n.RP}, []qos.Opt[qos.PrioSet]{qos.Some(qos.PrioSet(0)), {}})
	}
	other := parse(t, pasted(awkwardStatus+values+"mlx5_0 port 1 ==> rail0 (Up)\n"))
	testenv.Equal(t, onlyPort(t, other).NIC.CMToS.Set, false)
	testenv.Equal(t, strings.Contains(strings.Join(other.Assumed, "\n"), "the marking of mlx5_2 is not judged"), true)
}

const jobLog = `a:1:1 [0] NCCL INFO Bootstrap : Using eth0:192.0.2.1<0>
a:1:1 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/RoCE [1]mlx5_3:1/RoCE [RO]; OOB eth0:192.0.2.1<0>
a:1:1 [0] NCCL INFO NCCL_IB_TC set by environment to 106.
a:1:1 [0] NCCL INFO NCCL_IB_GID_INDEX set by environment to 3.
a:1:1 [0] NCCL INFO Channel 00/0 : 0[0] -> 1[1] via P2P/CUMEM
a:1:1 [0] NCCL INFO Channel 00/0 : 0[0] -> 8[0] [send] via NET/NCCL RDMA Plugin v9/0(1)/GDRDMA/Shared
a:1:2 [0] net_ib.cc:1 NCCL WARN NET/IB: Got completion from peer 192.0.2.2<1> with status=12 opcode=0 len=0 vendor err 129
a:1:2 [0] p2p.cc:1 NCCL WARN NET/IB: Got completion from peer 192.0.2.2<1> with status=IBV_WC_RETRY_EXC_ERR(12) vendor_err=129
`

func TestNCCLLog(t *testing.T) {
	s := parse(t, pasted(jobLog))
	testenv.Equal(t, *s.Host.Job, qos.Job{
		RDMA: qos.Some(true), GPUDirect: qos.Some(true), Devices: []string{"mlx5_0", "mlx5_3"}, Timeouts: 2,
		Env: map[qos.EnvName]string{"NCCL_IB_TC": "106", "NCCL_IB_GID_INDEX": "3"},
	})
	testenv.Equal(t, s.Host.NCCL == nil, true)
	testenv.Equal(t, parse(t, pasted(jobLog+"a:1:1 [0] NCCL INFO Channel 01/0 : 0[0] -> 8[0] [send] via NET/IB/1\n")).Host.Job.GPUDirect, qos.Some(false))
	testenv.Equal(t, parse(t, pasted("b:1:1 [0] NCCL INFO Using network Socket\n"+jobLog)).Host.Job.RDMA, qos.Some(false))
}

func TestPerftestLatencyAndJSON(t *testing.T) {
	testenv.Equal(t, parse(t, pasted(`                    RDMA_Write Latency Test
 #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec]
Conflicting CPU frequency values detected: 1200.0 != 3000.0. CPU Frequency is not max.
 2       1000          1.70           4.20         1.81     	       1.83        	0.05   		1.99    		4.20
 4       1000          1.70           4.20         1.95     	       1.83        	0.05   		1.99    		4.20
{"test_info": {"test": "RDMA_Write_BW_Test", "Device": "mlx5_2", "Mtu": 4096, "Link_type": "Ethernet", "rdma_cm_QPs": "ON", "TOS": 106},
"results": {"MsgSize": 65536, "BW_average": 11590.2, "MsgRate": 0.185443}}
`)).Host.Tests, []qos.Test{
		{Name: "RDMA_Write_BW_Test", Device: "mlx5_2", Ethernet: qos.Some(true), MTU: qos.Some(4096), RDMACM: qos.Some(true), ToS: qos.Some(106), Gbps: qos.Some(97.23)},
		{Name: "RDMA_Write Latency Test", Latency: qos.Some(1.81)},
	})
}

const templateText = `apiVersion: configuration.net.nvidia.com/v1alpha1
kind: NicConfigurationTemplate
spec:
  template:
    roceOptimized: {enabled: true, qos: {trust: dscp, tos: 96, pfc: %s}}
`

func TestManifests(t *testing.T) {
	s := parse(t, pasted("admin@k8s:~$ kubectl get -o yaml all\n"+fmt.Sprintf(templateText, `"0,0,0,1,0,0,0,0"`)+`---
kind: NetworkAttachmentDefinition
spec:
  config: '{"plugins": [{"type": "sriov"}, {"type": "rdma", "rdmaQoS": {"tos": 104, "tc": 106}}]}'
`))
	testenv.Equal(t, s.Host.Markings, []qos.Marking{{Source: "NIC operator tos", ToS: 96}, {Source: forcedByCNI, ToS: 106, Forced: true}, {Source: "rdma-cni tos", ToS: 104}})
	testenv.Equal(t, onlyPort(t, s).NIC.CNPDSCP, qos.Some(4))

	nested := parse(t, pasted(`{"type": "rdma", "args": {"cni": {"rdmaQoS": {"tos": 96}}}}`))
	testenv.Equal(t, len(nested.Host.Markings), 0)
	testenv.Equal(t, nested.Faults[0].Rule, qos.RuleHostMarking)
}

func TestAlgorithmRegister(t *testing.T) {
	for _, order := range [][4]int{{0, 1, 2, 3}, {3, 2, 1, 0}} {
		registers := ppcc{}
		row := func(format string, args ...any) {
			registers.add(section{name: "pci", rest: fmt.Sprintf(format, args...)})
		}
		text := func(command, index int, s string) {
			for i := 0; i < len(s); i += 4 {
				w := (s + "\x00\x00\x00")[i:]
				row("%d %d text[%d] | 0x%02x%02x%02x%02x", command, index, i/4, w[order[0]], w[order[1]], w[order[2]], w[order[3]])
			}
		}
		testenv.Equal(t, registers.runsZTR("pci").Set, false)
		row("3 0 value | 0x00000000")
		testenv.Equal(t, registers.runsZTR("pci"), qos.Some(false))
		row("3 0 value | 0x00000001")
		testenv.Equal(t, registers.runsZTR("pci").Set, false)
		text(ppccName, 0, "ztr_rtt_cc,an algorithm")
		testenv.Equal(t, registers.runsZTR("pci"), qos.Some(true))

		text(ppccCounterName, 0, "ZTR_CC_RTT_TIMEOUT_COUNTER,lost")
		text(ppccCounterName, 1, "ZTR_CC_NUM_RTT,seen")
		row("12 0 text[0] | 0x00000005")
		row("12 0 text[1] | 0x00000100")
		var status qos.PortStatus
		registers.addCounters("pci", &status)
		testenv.Equal(t, status.Readings, []qos.Reading{{Counter: qos.ZTRTimeouts, Index: qos.WholePort, Value: 5}, {Counter: qos.ZTRProbes, Index: qos.WholePort, Value: 256}})
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{awkwardStatus, dcbText, dcbJSONText, jobLog, fmt.Sprintf(templateText, `"0,0,0,1,0,0,0,0"`), replyStart + "root yes\n@ net a\nmtu 1500\n@ end\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := Spec().Decode([]device.File{pasted(text)})
		if err != nil {
			return
		}
		s, err := Spec().Parse(c)
		testenv.OK(t, err)
		in, _ := conformance.Reference(device.Host, view(c).ports())
		qos.Check(&s, in)
		if out, err := Spec().Realize(c, in); err == nil {
			_, _ = Spec().Diff(c, out.Settings, nil)
		}
	})
}
