package connectx

import (
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func capture(t *testing.T, name string) device.File {
	return device.File{Name: name, Data: testenv.Capture(t, "hosts", name)}
}

func TestCapturedMlnxQoS(t *testing.T) {
	factory := onlyPort(t, parse(t, capture(t, "cx5-doca/mlnx_qos-default.txt")))
	testenv.Equal(t, factory.Treatment, qos.Treatment{Trust: qos.TrustPCP, Cable: qos.Some(7)})
	testenv.Equal(t, factory.Classes[0], qos.Class{DSCP: qos.AllDSCP, PCP: qos.Prios(0), Queue: 1, Priority: qos.Some(0)})

	data := qos.Class{DSCP: 0xff << 24, Queue: 3, Priority: qos.Some(3), Lossless: true, StoppedBy: qos.Prios(3)}
	for _, name := range []string{"cx5-doca/mlnx_qos-dscp-pfc.txt", "mlnx_qos-2018.txt"} {
		s := parse(t, capture(t, name))
		port := onlyPort(t, s)
		testenv.Equal(t, *port.ByDSCP(26), data)
		testenv.Equal(t, port.ByDSCP(8).Queue, 0)
		testenv.Equal(t, port.PFC(), qos.Prios(3))
		testenv.Equal(t, len(s.Faults)+len(port.NIC.Unread), 0)
	}

	ets := onlyPort(t, parse(t, capture(t, "cx5-doca/mlnx_qos-ets.txt")))
	testenv.Equal(t, ets.Share(ets.ByDSCP(26)), qos.Some(60))
	testenv.Equal(t, ets.Default().Weight, qos.Some(5))
	testenv.Equal(t, ets.ByDSCP(48).Strict, true)
}

func TestCapturedInboxOutput(t *testing.T) {
	pfc := onlyPort(t, parse(t, capture(t, "cx5-inbox/dcb-pfc-default.txt")))
	testenv.Equal(t, *pfc.Profile, qos.Profile{Treatment: qos.Treatment{Cable: qos.Some(7)}})

	app := onlyPort(t, parse(t, capture(t, "cx5-inbox/dcb-app-dscp-af31.txt")))
	testenv.Equal(t, app.ByDSCP(26).Priority, qos.Some(3))
	testenv.Equal(t, app.ByDSCP(48).Priority, qos.Some(0))
	testenv.Equal(t, app.NIC.Unread, []qos.Topic{qos.TopicPFC, qos.TopicQueue})

	all := onlyPort(t, parse(t, capture(t, "cx5-inbox/dcb-app-dscp-af31.txt"), capture(t, "cx5-inbox/dcb-pfc-default.txt"),
		capture(t, "cx5-inbox/ethtool-a-pfc-on.txt"), capture(t, "cx5-inbox/ethtool-S-pause-pfc.txt")))
	testenv.Equal(t, all.Name, "ens64f0np0")
	testenv.Equal(t, all.Pause, qos.Some(false))
	testenv.Equal(t, all.NIC.Unread, []qos.Topic{qos.TopicQueue})

	links := parse(t, capture(t, "cx5-inbox/rdma-j-link.txt"))
	testenv.Equal(t, *links.Port("ens64f1np1").NIC, qos.NIC{Device: "rocep3s0f1", Ready: qos.Some(true)})
}

func TestCapturedGIDs(t *testing.T) {
	s := parse(t, capture(t, "cx5-doca/show_gids.txt"))
	testenv.Equal(t, len(s.Ports), 2)
	nic := s.Port("ens64f1np1").NIC
	testenv.Equal(t, nic.Device, "mlx5_1")
	testenv.Equal(t, nic.GIDs[0].Version, 1)
	testenv.Equal(t, nic.GIDs[3], qos.GID{Index: 3, Version: 2, Addr: netip.MustParseAddr("10.10.20.1"), Netdev: "ens64f1np1"})
}

func TestCapturedFirmwareSettings(t *testing.T) {
	next := qos.Some[int64]
	plain := onlyPort(t, parse(t, capture(t, "mlxconfig/cx7-query-filtered.txt"))).NIC
	testenv.Equal(t, plain.Model, "ConnectX7")
	testenv.Equal(t, plain.NV, []qos.FirmwareSetting{{Name: "LINK_TYPE_P1", NextBoot: next(2)}, {Name: "NUM_OF_VFS", NextBoot: next(8)}, {Name: "SRIOV_EN", NextBoot: next(1)}})

	testenv.Equal(t, onlyPort(t, parse(t, capture(t, "mlxconfig/e-query-layout.txt"))).NIC.NV, []qos.FirmwareSetting{
		{Name: "KEEP_IB_LINK_UP_P2", Current: next(1), NextBoot: next(1)},
		{Name: "KEEP_LINK_UP_ON_BOOT_P2", Current: next(0), NextBoot: next(0)},
		{Name: "MEMIC_SIZE_LIMIT", Current: next(1), NextBoot: next(0)},
	})

	rows := onlyPort(t, parse(t, capture(t, "mlxconfig/e-query-roce-rows.txt"))).NIC
	testenv.Equal(t, len(rows.NV), 58)
	testenv.Equal(t, rows.RP, qos.Some(qos.AllPrios))
	testenv.Equal(t, rows.CNPDSCP, qos.Some(48))
	for _, name := range qos.Params() {
		p := ccParams[slices.IndexFunc(ccParams, func(p ccParam) bool { return p.name == string(name) })]
		testenv.Equal(t, qos.Some(int(rows.Params[name])), number(p.factory))
	}
}

func TestCapturedJobs(t *testing.T) {
	testenv.Equal(t, parse(t, capture(t, "cx5-doca/ib_write_bw-D.txt")).Host.Tests, []qos.Test{{
		Name: "RDMA_Write BW Test", Device: "mlx5_0", Ethernet: qos.Some(true), MTU: qos.Some(4096), GIDIndex: qos.Some(3), RDMACM: qos.Some(false), Gbps: qos.Some(97.23),
	}})
	testenv.Equal(t, parse(t, capture(t, "perftest/ib_write_bw-R-T41-cuda.txt")).Host.Tests, []qos.Test{{
		Name: "RDMA_Write BW Test", Device: "mlx5_1", Ethernet: qos.Some(true), MTU: qos.Some(1024), GIDIndex: qos.Some(3), RDMACM: qos.Some(true), ToS: qos.Some(41), Gbps: qos.Some(181.46),
	}})
	loop := qos.Test{Name: "RDMA_Write BW Test", Device: "ib0", Ethernet: qos.Some(false), MTU: qos.Some(4096), RDMACM: qos.Some(false), Gbps: qos.Some(201.8)}
	testenv.Equal(t, parse(t, capture(t, "perftest/ib_loopback_8M_size.log")).Host.Tests, []qos.Test{loop, loop})

	first := parse(t, capture(t, "nccl/net-lines-1.txt")).Host.Job
	testenv.Equal(t, first.Devices[len(first.Devices)-1], "mlx5_bond_0")
	testenv.Equal(t, len(first.Devices), 9)
	testenv.Equal(t, *parse(t, capture(t, "nccl/net-lines-2.txt")).Host.Job, qos.Job{RDMA: qos.Some(false), Devices: []string{"ibP111p0s0", "rdmaP1111p0s2"}})
}

func TestCapturedManifests(t *testing.T) {
	for _, name := range []string{"k8s/spectrum-x-RA2.1.yaml", "k8s/example-template-connectx6dx.yaml"} {
		s := parse(t, capture(t, name))
		testenv.Equal(t, s.Host.ManagedBy, operator)
		testenv.Equal(t, onlyPort(t, s).PFC(), qos.Prios(3))
		testenv.Equal(t, onlyPort(t, s).Trust, qos.TrustDSCP)
	}
	nic := onlyPort(t, parse(t, capture(t, "k8s/example-template-connectx6dx.yaml"))).NIC
	testenv.Equal(t, []qos.Opt[int]{nic.CNPDSCP, nic.CNPPriority, nic.CMToS, nic.VFs}, []qos.Opt[int]{qos.Some(4), qos.Some(6), qos.Some(0), qos.Some(2)})
}

func TestCapturesWithoutSettings(t *testing.T) {
	for name, words := range map[string]string{
		"cx5-doca/mlnx_qos-ets-bad.txt":          "Netlink error: Bad value",
		"cx5-doca/rdma_statistic.txt":            "counters",
		"lldpctl/bjg45.json":                     "neighbours",
		"k8s/crd-nicdevices.yaml":                "defines a Kubernetes resource",
		"k8s/crd-nicconfigurationtemplates.yaml": "defines a Kubernetes resource",
	} {
		_, err := Spec().Decode([]device.File{capture(t, name)})
		refused(t, err, words)
	}
}

func TestCapturedCounters(t *testing.T) {
	read := func(name string) *qos.PortStatus {
		var status qos.PortStatus
		readCounts(string(capture(t, name).Data)).addTo(&status, qos.Some(factoryPrioTC))
		return &status
	}
	prio := read("cx5-inbox/ethtool-S-prio-pfc-on.txt")
	testenv.Equal(t, prio.Get(qos.PrioRxPause, 3), qos.Some[uint64](696))
	testenv.Equal(t, prio.Get(qos.PrioTxPauseMicros, 3), qos.Some[uint64](114))
	testenv.Equal(t, prio.Get(qos.QueueTxBytes, 1), qos.Some[uint64](304352834939))
	testenv.Equal(t, prio.Get(qos.PrioRxPause, 0).Set, false)
	testenv.Equal(t, read("cx5-inbox/ethtool-S-pause-pfc.txt").Get(qos.PauseStormErrors, qos.WholePort), qos.Some[uint64](0))
	testenv.Equal(t, len(read("cx5-doca/rdma_statistic.txt").Readings), 8)
}

func TestCapturedNeighbours(t *testing.T) {
	testenv.Equal(t, neighbours(capture(t, "lldpctl/bjg45.json").Data), map[string][]qos.Neighbour{
		"ens11f0": {{System: "bj08-m1-a10-40-swl017", Port: "25GE1/0/39", Chassis: "0c:4f:9b:c4:18:61"}},
	})
	testenv.Equal(t, neighbours(capture(t, "lldpctl/clnet36.json").Data), map[string][]qos.Neighbour{
		"ens14f0np0": {{System: "CL-A052A", Port: "Twenty-FiveGigE1/0/16", Chassis: "28:c9:7a:b2:ab:b8"}},
		"eth0":       {{System: "CL-RLF233", Port: "FourHundredGigE1/0/98", Chassis: "90:74:2e:ed:72:c0"}},
	})
	testenv.Equal(t, len(neighbours(capture(t, "lldpctl/empty.json").Data)), 0)
}

func TestRegisterLayoutHasWhatTheScriptsUse(t *testing.T) {
	layout := string(capture(t, "ppcc-register.xml").Data)
	for _, words := range []string{
		`name="counter_en"`, `name="algo_slot"`, `name="algo_param_index"`, `high_bound="54"`,
		"0x0 - get algo info", "0x3 - get algo enabling status", "0xC - bulk get counters", "0xE - get num of counters", "0xF - get counter info",
	} {
		if !strings.Contains(layout, words) {
			t.Errorf("the layout lacks %s", words)
		}
	}
}

func TestDetectOnAllCaptures(t *testing.T) {
	root := testenv.Captures(t)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(path, ".tsv") || strings.HasSuffix(path, ".md") {
			return err
		}
		data, err := os.ReadFile(path)
		name := strings.TrimPrefix(path, root)
		isOurs := strings.HasPrefix(name, "/hosts/") && !strings.Contains(name, "windows") && !strings.Contains(name, "crd-") && !strings.HasSuffix(name, ".xml")
		if score := detect(device.File{Name: name, Data: data[:min(len(data), 1<<15)]}); score > 0 != isOurs {
			t.Errorf("%s scores %d", name, score)
		}
		return err
	})
	testenv.OK(t, err)
}
